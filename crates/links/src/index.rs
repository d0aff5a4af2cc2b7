use hexmatrix_engine::Local;
use hexmatrix_key::Position;
use hexmatrix_roads::{Role, Snapped};

use crate::border::Border;
use crate::dead_ends::{Access, DeadEnds};
use crate::survey::Run;
use crate::voids::Voids;

/// A point further than this from its place may have a nearer road, if the map lacks any.
const NEAR_M: f32 = 25.0;

pub struct Index {
    pub local: Local,
    pub(crate) border: Border,
    pub(crate) dead_ends: DeadEnds,
    pub(crate) voids: Voids,
    /// Some of the engine's answers as they were learnt, to ask for again.
    pub(crate) witnesses: Vec<Run>,
}

impl Index {
    /// Links do not answer for points near a road that the map lacks.
    pub fn trusts(&self, snapped: &Snapped) -> bool {
        self.border.is_empty || !self.border.pieces[snapped.piece as usize]
    }

    /// Whether the engine is known to have no road within the snap limit.
    pub fn is_void(&self, at: Position) -> bool {
        self.voids.contains(at)
    }

    /// Where links have no route for such a point, the engine has none either.
    pub fn is_dead_end(&self, role: Role, snapped: &Snapped) -> bool {
        snapped.places().all(|place| self.dead_ends[role as usize][place.index()] == Access::DeadEnd)
    }

    /// Where links have no route for such a point, the engine tries another road.
    pub fn is_diverted(&self, role: Role, snapped: &Snapped) -> bool {
        snapped.places().all(|place| self.dead_ends[role as usize][place.index()] == Access::Diverted)
    }

    /// Whether the engine must agree that no other road is nearer to the point.
    pub fn needs_confirming(&self, snapped: &Snapped) -> bool {
        !self.border.is_empty && snapped.snap.distance_m > NEAR_M
    }
}
