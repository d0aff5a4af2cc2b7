//! Puts points on places.

use hexmatrix_key::{HEADING_DETOUR_M, Heading, Point, Position, Snap};

use crate::grid::{Grid, Nearest, Segment};
use crate::{Costs, Lines, Place};

/// How much further a sound road may be than a trap, and a street than a tunnel or bridge, and still be chosen.
const TRAP_HANDICAP_M: f32 = 100.0;
const OFF_SURFACE_HANDICAP_M: f32 = 25.0;

// A segment's traits: its bearing, then flags. OPEN and TRAP are for the forward place; the next bit is the backward's.
const BEARING: u16 = 0x1FF;
const OPEN: u16 = 1 << 9;
const TRAP: u16 = 1 << 11;
const OFF_SURFACE: u16 = 1 << 13;

/// Roads that meet at a node are equally near to a point that is snapped there, but for rounding.
const SAME_NODE_M: f32 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Origin,
    Destination,
}

/// A point on a piece of road, with the directions in which a trip may start or end there.
#[derive(Clone, Copy, Debug)]
pub struct Snapped {
    pub snap: Snap,
    pub piece: u32,
    /// Metres from the piece's middle, in the order of its way's nodes.
    pub(crate) offset_m: f32,
    directions: u16,
}

impl Snapped {
    pub fn places(&self) -> impl Iterator<Item = Place> + Clone + use<> {
        let Self { piece, directions, .. } = *self;
        (0..2).filter(move |side| directions >> side & 1 == 1).map(move |side| Place::new(piece, side == 1))
    }

    /// Metres past the middle of one of its places.
    pub(crate) fn past_middle_m(&self, place: Place) -> f32 {
        if place.is_backward() { -self.offset_m } else { self.offset_m }
    }

    /// The middle of a place.
    pub fn middle(lines: &Lines, place: Place) -> Self {
        let snap = Snap { position: lines.middle(place).0.position, distance_m: 0.0, heading_ignored: false };
        Self { snap, piece: place.piece(), offset_m: 0.0, directions: 1 << (place.0 % 2) }
    }
}

pub(crate) fn grid(lines: &Lines, costs: &Costs, traps: Option<&[bool]>) -> Grid {
    let mut segments = Vec::new();
    for piece in 0..lines.pieces() {
        let mut flags = 0;
        for (side, place) in [false, true].map(|backward| Place::new(piece, backward)).into_iter().enumerate() {
            let Some(start) = costs.starts[place.index()] else { continue };
            flags |= OPEN << side | if start.off_surface { OFF_SURFACE } else { 0 };
            flags |= if traps.is_some_and(|traps| traps[place.index()]) { TRAP << side } else { 0 };
        }
        if flags != 0 {
            let middle_m = lines.middle(Place::new(piece, false)).1;
            let real = lines.segments(piece).filter(|[from, to]| from.0 != to.0);
            segments.extend(real.map(|[(from, start_m), (to, _)]| {
                let bearing = Heading::wrapping(from.bearing_to(to)).degrees();
                Segment::new(from, to, piece, start_m - middle_m, flags | bearing)
            }));
        }
    }
    Grid::new(&segments)
}

/// The directions of a segment that are open and fit the heading, as two bits.
#[inline]
fn directions(traits: u16, heading: Option<Heading>) -> u16 {
    let fitting = heading.map_or(0b11, |heading| {
        let (angle, tolerance) = (heading.angle_to((traits & BEARING).min(359)), u16::from(heading.tolerance()));
        u16::from(angle <= tolerance) | u16::from(180 - angle <= tolerance) << 1
    });
    (traits / OPEN) & fitting
}

/// Those of them that are no trap.
#[inline]
fn sound_directions(traits: u16, heading: Option<Heading>) -> u16 {
    directions(traits, heading) & !(traits / TRAP)
}

fn search(grid: &Grid, at: Position, heading: Option<Heading>, limit_m: f32) -> Option<Nearest> {
    grid.nearest(at, limit_m, |segment| {
        let traits = segment.traits;
        // A point with a heading is a vehicle, and may well be on the bridge.
        let off_surface = if heading.is_none() && traits & OFF_SURFACE != 0 { OFF_SURFACE_HANDICAP_M } else { 0.0 };
        let trap = if sound_directions(traits, heading) == 0 { TRAP_HANDICAP_M } else { 0.0 };
        (directions(traits, heading) != 0).then_some(off_surface + trap)
    })
}

/// A point that is snapped to a node is on every road there. Trips can use them all if they start on one that leads to
/// the node, or end on one that leads away from it.
fn at_junction(grid: &Grid, at: Position, heading: Option<Heading>, role: Role, found: Nearest) -> Nearest {
    let node = found.segment.at(found.share.round());
    let suits = |segment: &Segment| {
        let [starts, ends] = [0.0, 1.0].map(|share| u16::from(segment.at(share) == node));
        let useful = if role == Role::Origin { ends | starts << 1 } else { starts | ends << 1 };
        sound_directions(segment.traits, heading) & useful != 0
    };
    let other = || grid.nearest(at, found.distance_m + SAME_NODE_M, |segment| suits(segment).then_some(0.0));
    if suits(&found.segment) { found } else { other().unwrap_or(found) }
}

pub(crate) fn snap(grid: &Grid, point: Point, role: Role, limit_m: f32) -> Option<Snapped> {
    let Point { position: at, heading } = point;
    let snapped = |found: Nearest, used: Option<Heading>| {
        let nearest = if found.is_on_node() { at_junction(grid, at, used, role, found) } else { found };
        Snapped {
            snap: Snap { position: found.position(), distance_m: found.distance_m, heading_ignored: used != heading },
            piece: nearest.segment.piece,
            offset_m: f32::from(nearest.segment.start_cm) / 100.0 + nearest.along_m,
            directions: directions(nearest.segment.traits, used),
        }
    };
    let is_trap = |found: &Nearest, heading| sound_directions(found.segment.traits, heading) == 0;
    if heading.is_some()
        && let Some(near) = search(grid, at, heading, limit_m.min(HEADING_DETOUR_M))
        && !is_trap(&near, heading)
    {
        return Some(snapped(near, heading));
    }
    let any = search(grid, at, None, limit_m)?;
    let fitting = heading.and_then(|_| search(grid, at, heading, limit_m.min(any.distance_m + HEADING_DETOUR_M)));
    let worthwhile = |found: &Nearest| !is_trap(found, heading) || is_trap(&any, None);
    Some(fitting.filter(worthwhile).map_or_else(|| snapped(any, None), |found| snapped(found, heading)))
}
