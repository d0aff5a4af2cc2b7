//! Where the map has streets but the engine has no road within the snap limit: islands and closed estates.
//!
//! Callers' points do fall there, and asking the engine about each would cost more than a whole matrix.

use std::collections::BTreeSet;

use hexmatrix_engine::Error;
use hexmatrix_key::{Point, Position};
use rustc_hash::FxHashSet;

use crate::places::Places;
use crate::survey::Survey;

/// A square is 2^9 millionths of a degree: 57 m from south to north, and at most that from west to east.
const SQUARE_SHIFT: u32 = 9;
/// No point of a square is further from its centre, by any engine's measure.
const SQUARE_RADIUS_M: f32 = 50.0;
/// Squares this many steps from the middle of a piece cover all of it, except at high latitudes.
const REACH: i32 = 2;
/// A map that is far larger than the engine's would be nearly all void.
const MOST_PROBES: usize = 50_000;

pub struct Voids(FxHashSet<[i32; 2]>);

fn square(at: Position) -> [i32; 2] {
    [at.lat_e6(), at.lon_e6()].map(|units| units >> SQUARE_SHIFT)
}

fn centre(square: &[i32; 2]) -> Point {
    let [lat, lon] = square.map(|steps| (steps << SQUARE_SHIFT) + (1 << (SQUARE_SHIFT - 1)));
    Position::from_e6(lat, lon).into()
}

impl Voids {
    pub async fn find(survey: &Survey, places: &Places<'_>) -> Result<Self, Error> {
        let mut squares = BTreeSet::new();
        for [row, column] in places.remote.iter().copied().map(square) {
            if squares.len() < MOST_PROBES {
                let steps = || -REACH..=REACH;
                squares.extend(steps().flat_map(|north| steps().map(move |east| [row + north, column + east])));
            }
        }
        let snaps = survey.snaps("voids", &Vec::from_iter(squares.iter().map(centre))).await?;
        let clear_m = survey.engine.snap_limit_m() + SQUARE_RADIUS_M;
        // An engine that finds nothing does not say how far it has looked.
        let voids = squares.into_iter().zip(snaps).filter(|(_, snap)| snap.is_some_and(|it| it.distance_m > clear_m));
        Ok(Self(voids.map(|(square, _)| square).collect()))
    }

    pub fn contains(&self, at: Position) -> bool {
        self.0.contains(&square(at))
    }
}
