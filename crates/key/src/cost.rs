//! What trips cost.

use serde::{Deserialize, Serialize};

use crate::Position;

/// Both numbers are infinite when there is no route.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub duration_s: f32,
    pub distance_m: f32,
}

impl Cost {
    pub const ZERO: Self = Self { duration_s: 0.0, distance_m: 0.0 };
    pub const NO_ROUTE: Self = Self { duration_s: f32::INFINITY, distance_m: f32::INFINITY };

    pub fn is_route(self) -> bool {
        self.duration_s.is_finite()
    }

    /// Whether the duration is within `share` of the true one or `slack_s` seconds, or both have no route.
    pub fn is_close_to(self, truth: Self, share: f32, slack_s: f32) -> bool {
        let error = (self.duration_s - truth.duration_s).abs();
        self.duration_s == truth.duration_s || truth.is_route() && error <= slack_s.max(share * truth.duration_s)
    }
}

/// A cost with its weight, which is what the engine minimises, in units of about a second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub weight: f32,
    pub duration_s: f32,
    pub distance_m: f32,
}

impl Leg {
    pub fn cost(self) -> Cost {
        Cost { duration_s: self.duration_s, distance_m: self.distance_m }
    }

    pub fn times(self, factor: f32) -> Self {
        Self {
            weight: self.weight * factor,
            duration_s: self.duration_s * factor,
            distance_m: self.distance_m * factor,
        }
    }
}

impl std::ops::Add for Leg {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            weight: self.weight + other.weight,
            duration_s: self.duration_s + other.duration_s,
            distance_m: self.distance_m + other.distance_m,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub cost: Cost,
    pub line: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellStatus {
    Ok,
    NoRoute,
    BadWaypoint,
    Unavailable,
    BeyondCutoff,
}

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    L1,
    L2,
    Engine,
    Links,
}
