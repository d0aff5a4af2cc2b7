//! Answers for points: snapping and the index, put together.

use std::io;

use bytemuck::{Pod, Zeroable};
use hexmatrix_key::{Leg, Point, Table};

use crate::graph::{Graph, NO_NODE, offsets};
use crate::grid::Grid;
use crate::index::{End, Hierarchy, Label, Labels, Overflow, Spread, Targets, UNREACHED, Units, prefetch};
use crate::sections::{Reader, Writer, offsets_fit};
use crate::{Costs, Lines, Place, Role, Snapped, Snapping, reach, snap};

/// Starts a prepared map; its last byte is the format's version.
const MAGIC: [u8; 8] = *b"hexmap\0\x01";
/// With no more ends than this on one side, spreading each is quicker than preparing rows and buckets.
const FEW: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("the map holds trips too long to index: over 300 days or 90,000 km")]
pub struct TooCostly;

pub struct Router {
    pub(crate) lines: Lines,
    grid: Grid,
    pub(crate) units: Units,
    pub(crate) places: Vec<PlaceEntry>,
    pub(crate) outward: Labels,
    pub(crate) inward: Labels,
    /// The graph itself, which only lines need.
    pub(crate) place_of_node: Vec<u32>,
    first_step: Vec<u32>,
    step_heads: Vec<u32>,
    step_costs: Vec<u64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct PlaceEntry {
    pub departure: u32,
    pub arrival: u32,
    weight_per_m: f32,
    seconds_per_m: f32,
}

/// Destinations made ready for any number of origins.
pub struct Destinations {
    snapped: Vec<Snapped>,
    /// Piece and column, sorted.
    by_piece: Vec<(u32, u32)>,
    targets: Option<Targets>,
}

impl Router {
    pub fn build(lines: Lines, costs: &Costs) -> Result<Self, TooCostly> {
        let graph = Graph::new(costs);
        let mut units = Units::FINEST;
        let (mut steps, rank, [outward, inward]) = loop {
            match index(&graph, units) {
                Ok(built) => break built,
                Err(overflow) => units = units.widened(overflow).ok_or(TooCostly)?,
            }
        };
        let ranked = |node: u32| if node == NO_NODE { NO_NODE } else { rank[node as usize] };
        let entry = |place: Place| {
            let pace = costs.starts[place.index()].map_or(Leg::default(), |start| start.pace);
            let (departure, arrival) = (ranked(graph.departure[place.index()]), ranked(graph.arrival[place.index()]));
            PlaceEntry { departure, arrival, weight_per_m: pace.weight, seconds_per_m: pace.duration_s }
        };
        let mut place_of_node = vec![0; rank.len()];
        rank.iter().zip(&graph.place_of_node).for_each(|(&rank, place)| place_of_node[rank as usize] = place.0);
        steps.sort_unstable_by_key(|&(tail, head, _)| (ranked(tail), head));
        let traps = (costs.snapping == Snapping::AvoidTraps).then(|| reach::traps(&graph, &lines));
        Ok(Self {
            grid: snap::grid(&lines, costs, traps.as_deref()),
            places: lines.places().map(entry).collect(),
            first_step: offsets(rank.len(), steps.iter().map(|&(tail, ..)| ranked(tail))),
            step_heads: steps.iter().map(|&(_, head, _)| ranked(head)).collect(),
            step_costs: steps.iter().map(|&(.., cost)| cost).collect(),
            lines,
            units,
            outward,
            inward,
            place_of_node,
        })
    }

    pub fn lines(&self) -> &Lines {
        &self.lines
    }

    /// Whether trips can start and end on a place.
    pub fn serves(&self, place: Place) -> bool {
        self.places[place.index()].seconds_per_m > 0.0
    }

    pub fn label_bytes(&self) -> usize {
        self.outward.bytes() + self.inward.bytes()
    }

    /// As origins.
    pub fn snap(&self, points: &[Point], limit_m: f32) -> Vec<Option<Snapped>> {
        self.snap_as(Role::Origin, points, limit_m)
    }

    /// `None` for a point with no road within `limit_m`. The role decides only between roads that meet there.
    pub fn snap_as(&self, role: Role, points: &[Point], limit_m: f32) -> Vec<Option<Snapped>> {
        let mut snapped = Vec::with_capacity(points.len());
        for batch in points.chunks(32) {
            batch.iter().for_each(|point| self.grid.prefetch(point.position));
            let found = batch.iter().map(|&point| snap::snap(&self.grid, point, role, limit_m));
            snapped.extend(
                found.inspect(|found| found.iter().for_each(|at| prefetch(&self.places[at.piece as usize * 2..][..2]))),
            );
        }
        snapped
    }

    pub fn table(&self, origins: &[Snapped], destinations: &[Snapped]) -> Table {
        self.rows(origins, &self.destinations(destinations.to_vec(), origins.len()))
    }

    /// Prepares for about `origins` origins in all.
    pub fn destinations(&self, snapped: Vec<Snapped>, origins: usize) -> Destinations {
        let mut by_piece: Vec<_> = snapped.iter().zip(0..).map(|(end, column)| (end.piece, column)).collect();
        by_piece.sort_unstable();
        let many = origins.min(snapped.len()) > FEW;
        let targets = many.then(|| Targets::new(&self.arrivals(&snapped), self.inward.nodes()));
        Destinations { snapped, by_piece, targets }
    }

    pub fn rows(&self, origins: &[Snapped], destinations: &Destinations) -> Table {
        let departures = self.departures(origins);
        let mut table = match &destinations.targets {
            Some(targets) => targets.table(&departures, self.units),
            None => {
                let mut table = Table::new(origins.len(), destinations.snapped.len());
                let arrivals = self.arrivals(&destinations.snapped);
                self.spread(&departures, &arrivals, |row, column, trip| table.set(row, column, self.units.cost(trip)));
                table
            }
        };
        // On one piece the destination may lie behind the origin, which labels cannot tell.
        for (row, origin) in origins.iter().enumerate() {
            let first = destinations.by_piece.partition_point(|&(piece, _)| piece < origin.piece);
            let mut round_trips = [None; 2];
            for &(_, column) in destinations.by_piece[first..].iter().take_while(|&&(piece, _)| piece == origin.piece) {
                let trip = self.trip(origin, &destinations.snapped[column as usize], &mut round_trips);
                table.set(row, column as usize, self.units.cost(trip.map_or(UNREACHED, |trip| trip.cost)));
            }
        }
        table
    }

    /// With weights, row by row, for ends on different pieces.
    pub fn legs(&self, origins: &[Snapped], destinations: &[Snapped]) -> Vec<Leg> {
        let mut legs = vec![Leg::default(); origins.len() * destinations.len()];
        self.spread(&self.departures(origins), &self.arrivals(destinations), |row, column, trip| {
            legs[row * destinations.len() + column] = self.units.leg(trip);
        });
        legs
    }

    fn spread(&self, departures: &[End], arrivals: &[End], mut found: impl FnMut(usize, usize, u64)) {
        let by_column = arrivals.len() <= departures.len();
        let (few, many) = if by_column { (arrivals, departures) } else { (departures, arrivals) };
        for (one, end) in few.iter().enumerate() {
            for (other, trip) in Spread::new(end, self.inward.nodes()).trips(many).enumerate() {
                if by_column { found(other, one, trip) } else { found(one, other, trip) }
            }
        }
    }

    fn departures(&self, origins: &[Snapped]) -> Vec<End<'_>> {
        let places = origins.iter().flat_map(Snapped::places);
        places.for_each(|place| self.outward.prefetch_bounds(self.places[place.index()].departure));
        origins.iter().map(|origin| origin.places().map(|place| self.departure(origin, place)).collect()).collect()
    }

    fn arrivals(&self, destinations: &[Snapped]) -> Vec<End<'_>> {
        let places = destinations.iter().flat_map(Snapped::places);
        places.for_each(|place| self.inward.prefetch_bounds(self.places[place.index()].arrival));
        destinations.iter().map(|end| end.places().map(|place| self.arrival(end, place)).collect()).collect()
    }

    #[inline]
    pub(crate) fn departure(&self, origin: &Snapped, place: Place) -> (Label<'_>, u64) {
        (self.outward.of(self.places[place.index()].departure), self.offset(place, -origin.past_middle_m(place)))
    }

    #[inline]
    pub(crate) fn arrival(&self, destination: &Snapped, place: Place) -> (Label<'_>, u64) {
        (self.inward.of(self.places[place.index()].arrival), self.offset(place, destination.past_middle_m(place)))
    }

    #[inline]
    fn offset(&self, place: Place, metres: f32) -> u64 {
        let entry = &self.places[place.index()];
        self.units
            .offset(Leg { weight: entry.weight_per_m, duration_s: entry.seconds_per_m, distance_m: 1.0 }.times(metres))
    }

    /// The nodes that follow one, with the cost of each step.
    pub(crate) fn steps(&self, node: u32) -> impl Iterator<Item = (u32, u64)> {
        let range = self.first_step[node as usize] as usize..self.first_step[node as usize + 1] as usize;
        range.map(|step| (self.step_heads[step], self.step_costs[step]))
    }

    pub fn write(&self, file: impl io::Write) -> io::Result<()> {
        let mut to = Writer::new(file);
        to.put(&[MAGIC])?;
        self.lines.write(&mut to)?;
        self.grid.write(&mut to)?;
        to.put(&[self.units])?;
        to.put(&self.places)?;
        self.outward.write(&mut to)?;
        self.inward.write(&mut to)?;
        to.put(&self.place_of_node)?;
        to.put(&self.first_step)?;
        to.put(&self.step_heads)?;
        to.put(&self.step_costs)?;
        to.finish()
    }

    /// Fails if the `length` bytes are damaged or of another format.
    pub fn read(file: impl io::Read, length: u64) -> io::Result<Self> {
        let mut from = Reader::new(file, length);
        let magic: [u8; 8] = from.take_one()?;
        from.require(magic == MAGIC)?;
        let lines = Lines::read(&mut from)?;
        let router = Self {
            grid: Grid::read(&mut from, lines.pieces())?,
            lines,
            units: from.take_one()?,
            places: from.take()?,
            outward: Labels::read(&mut from)?,
            inward: Labels::read(&mut from)?,
            place_of_node: from.take()?,
            first_step: from.take()?,
            step_heads: from.take()?,
            step_costs: from.take()?,
        };
        let nodes = router.place_of_node.len();
        from.require(router.places.len() == router.lines.places().len() && router.first_step.len() == nodes + 1)?;
        from.require(router.outward.nodes() == nodes && router.inward.nodes() == nodes)?;
        from.require(offsets_fit(&router.first_step, router.step_heads.len()))?;
        from.finish().map(|()| router)
    }
}

type Steps = Vec<(u32, u32, u64)>;

fn index(graph: &Graph, units: Units) -> Result<(Steps, Vec<u32>, [Labels; 2]), Overflow> {
    let step =
        |&(tail, head, leg): &(u32, u32, Option<Leg>)| Ok((tail, head, leg.map_or(Ok(0), |leg| units.link(leg))?));
    let steps = graph.edges.iter().map(step).collect::<Result<Steps, _>>()?;
    let hierarchy = Hierarchy::contract(graph.place_of_node.len(), &steps)?;
    let labels = Labels::build(&hierarchy)?;
    Ok((steps, hierarchy.rank, labels))
}
