//! The link cache: learns what an outside engine charges for each piece of road, and answers from an index of that.
//!
//! One task per profile and area keeps an [`Index`] in use: it learns, checks, samples and renews.

mod area;
mod bans;
mod border;
mod check;
mod dead_ends;
mod fixes;
mod index;
mod keeper;
mod learn;
mod places;
mod status;
mod survey;
mod trails;
mod voids;

pub use area::{AreaLinks, Serving, Setup};
pub use fixes::Fixes;
pub use index::Index;
pub use status::{AreaState, AreaStatus, Progress};
