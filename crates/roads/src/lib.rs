//! From an OpenStreetMap file to answers: import, places, snapping and the index. No async and no network.
//!
//! A [`RoadMap`] is cut into a [`Network`] of short pieces. Each piece is two places, one per direction. [`Costs`] say
//! what the link from the middle of one place to the middle of the next costs; they come from a [`Model`] of the
//! map's tags or from an outside engine. A [`Router`] is built from the two and does not know which.

mod area;
mod costs;
mod graph;
mod grid;
mod index;
mod lines;
mod map;
mod model;
mod network;
mod osm;
mod prepared;
mod reach;
mod restrictions;
mod route;
mod router;
mod sections;
mod snap;

pub use area::{Area, InvalidArea};
pub use costs::{Costs, Link, Snapping, Start};
pub use grid::Proximity;
pub use lines::{Lines, Place};
pub use map::{RoadMap, Way};
pub use model::{Model, Vehicle};
pub use network::Network;
pub use osm::{MapError, MapFile};
pub use prepared::Prepared;
pub use reach::{Part, Reach};
pub use router::{Destinations, Router, TooCostly};
pub use snap::{Role, Snapped};
