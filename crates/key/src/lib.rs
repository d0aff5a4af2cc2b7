//! The vocabulary that all of hexmatrix shares: checked points, travel options, costs, and the keys made from them.

mod cost;
mod options;
mod point;
pub mod polyline;
mod spot;
mod table;

pub use cost::{CellStatus, Cost, Leg, Route, Source};
pub use options::{Accuracy, Avoid, Departure, GraphVersion, InvalidDeparture, Options};
pub use point::{HEADING_DETOUR_M, Heading, METRES_PER_DEGREE, OutOfRange, Point, Position, Snap, closest_approach_m};
pub use spot::{FINE, Resolution, Spot, SpotHeading};
pub use table::{Rect, Table};
