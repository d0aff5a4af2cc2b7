//! Which roads the engine uses. The map is imported generously, and the engine's snapping decides.

use std::collections::VecDeque;

use hexmatrix_engine::{Error, blocking};
use hexmatrix_key::{Point, Position, Snap};
use hexmatrix_roads::{Area, Network, Place, RoadMap, Way};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::survey::Survey;

/// A point on a road that the engine has is snapped no further than this.
const ON_ROAD_M: f32 = 1.0;
/// A class of road counts as one that the engine uses if it starts trips on this share of it.
const USED_SHARE: f32 = 0.2;
/// Bounds on looking across roads that the engine will not start on.
const MOST_CROSSED: usize = 400;
const MOST_SUCCESSORS: usize = 24;

pub struct Places<'map> {
    pub network: Network<'map>,
    /// By place.
    pub middles: Vec<Point>,
    pub usable: Vec<bool>,
    /// The middles of the streets that the engine has no road near, in either direction.
    pub remote: Vec<Position>,
    /// By piece: the engine starts no trip on it, but may well pass along it. Ferries, private drives, moved roads.
    crossable: Vec<bool>,
}

fn is_on_road(snap: Option<Snap>, within_m: f32) -> bool {
    snap.is_some_and(|snap| snap.distance_m < within_m)
}

impl<'map> Places<'map> {
    pub async fn find(survey: &Survey, map: &'map RoadMap, area: Option<&Area>) -> Result<Self, Error> {
        // Paths that the engine does not use would only cut its streets into more places.
        let paths = map.ways().iter().enumerate().filter(|(_, way)| !way.is_street() && !way.is_ferry());
        let probes = paths.filter_map(|(number, way)| Some((number, probe(map, way, area)?)));
        let (numbers, probes): (Vec<usize>, Vec<Point>) = blocking(true, || probes.unzip());
        let snaps = numbers.into_iter().zip(survey.snaps("paths", &probes).await?);
        let used: FxHashSet<usize> =
            snaps.filter(|&(_, snap)| is_on_road(snap, ON_ROAD_M)).map(|(way, _)| way).collect();
        let keep = |number, way: &Way| way.is_street() || way.is_ferry() || used.contains(&number);
        let network = blocking(true, || Network::cut(map, area, keep));

        let lines = network.lines();
        let middles: Vec<Point> =
            blocking(true, || lines.places().map(|place| survey.engine.on_road(lines.middle(place).0)).collect());
        // The middle of a very short place is within a metre of its neighbours.
        let within_m = |place: Place| ON_ROAD_M.min(0.15 + lines.length_m(place.piece()) / 3.0);
        let snaps = survey.snaps("places", &middles).await?;
        let is_land = |place: &Place| !network.way(*place).is_ferry();
        let is_near = |place: Place, within_m: f32| is_on_road(snaps[place.index()], within_m);
        let usable: Vec<bool> =
            lines.places().map(|place| is_near(place, within_m(place)) && is_land(&place)).collect();

        let pieces = || (0..lines.pieces()).map(|piece| Place::new(piece, false));
        let is_used = |place: Place| usable[place.index()] || usable[place.reversed().index()];
        let mut by_class: FxHashMap<&str, (f32, f32)> = FxHashMap::default();
        for place in pieces() {
            let (used, all) = by_class.entry(network.way(place).class()).or_default();
            (*used, *all) = (*used + f32::from(u8::from(is_used(place))), *all + 1.0);
        }
        let is_passable = |way: &Way| way.is_ferry() || by_class[way.class()].0 >= USED_SHARE * by_class[way.class()].1;
        let crossable = pieces().map(|place| !is_used(place) && is_passable(network.way(place))).collect();
        let limit_m = survey.engine.snap_limit_m();
        let remote = pieces().filter(|&it| is_land(&it) && !is_near(it, limit_m) && !is_near(it.reversed(), limit_m));
        let remote = remote.map(|place| middles[place.index()].position).collect();
        Ok(Self { network, middles, usable, remote, crossable })
    }

    pub fn usable(&self) -> impl Iterator<Item = Place> {
        self.network.lines().places().filter(|place| self.usable[place.index()])
    }

    /// The usable places that come next, nearest first.
    pub fn successors(&self, place: Place) -> Vec<Place> {
        let (mut found, mut crossed, mut frontier) = (Vec::new(), Vec::new(), VecDeque::from([place]));
        while let Some(at) = frontier.pop_front().filter(|_| found.len() < MOST_SUCCESSORS) {
            for &next in self.network.successors(at) {
                if self.usable[next.index()] && next != place && !found.contains(&next) {
                    found.push(next);
                } else if self.crossable[next.piece() as usize]
                    && crossed.len() < MOST_CROSSED
                    && !crossed.contains(&next)
                {
                    crossed.push(next);
                    frontier.push_back(next);
                }
            }
        }
        found
    }
}

/// The middle of a way's longest segment, where no other road is likely to be.
fn probe(map: &RoadMap, way: &Way, area: Option<&Area>) -> Option<Point> {
    let segments = map.segments(way).filter(|[from, _]| area.is_none_or(|area| area.reaches(*from)));
    let [from, to] = segments.max_by_key(|[from, to]| (from.distance_m(*to) * 10.0) as u64)?;
    Some(from.towards(to, 0.5).into())
}
