//! What an answer is made of.

use std::time::Duration;

use hexmatrix_key::{CellStatus, Cost, GraphVersion, Position, Rect, Snap, Source, Table};

#[derive(Debug)]
pub enum Event {
    Block(Block),
    Problem(Problem),
    Snapped(Vec<(End, Snap)>),
    /// Comes last, also before [`Error::EngineDown`].
    Summary(Summary),
}

/// At most [`Block::MOST_CELLS`] cells.
#[derive(Debug)]
pub struct Block {
    pub cells: Rect,
    /// Infinite wherever the status is not OK.
    pub table: Table,
    /// One per cell, or empty when every cell is OK.
    pub statuses: Vec<CellStatus>,
    /// `None` only if no cell is OK.
    pub source: Option<Source>,
    pub stale: bool,
}

impl Block {
    pub const MOST_CELLS: usize = 32_768;
}

/// A waypoint of a query, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum End {
    Origin(u32),
    Destination(u32),
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub end: End,
    pub kind: ProblemKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    NoRoadNearby,
    HeadingIgnored,
    AddressNotFound,
    AddressImprecise,
    GeocoderUnavailable,
}

/// The first five counts add up to all the cells.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub l1_cells: u64,
    pub l2_cells: u64,
    pub engine_cells: u64,
    pub link_cells: u64,
    pub failed_cells: u64,
    /// Those of the failed cells that are worth asking for again.
    pub unavailable_cells: u64,
}

#[derive(Debug)]
pub struct RouteAnswer {
    pub status: CellStatus,
    pub cost: Cost,
    /// Empty unless the status is OK.
    pub line: Vec<Position>,
    pub source: Option<Source>,
    pub stale: bool,
    pub problems: Vec<Problem>,
    pub version: GraphVersion,
}

/// No message holds a position or an address, so all may be logged.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    /// The server is not set up for it; the message names the flag that would do so.
    #[error("{0}")]
    Unsupported(String),
    #[error("the server has too much work in flight; try again in {} ms", retry_after.as_millis())]
    Overloaded { retry_after: Duration },
    #[error("some cells are unavailable: {0}")]
    EngineDown(String),
    #[error("{message}")]
    Geocoder { message: String, retry_after: Option<Duration> },
    #[error("the deadline passed")]
    DeadlineExceeded,
    #[error("the caller stopped reading")]
    ReaderStalled,
    #[error("the engine's data changed during the stream; ask again")]
    VersionChanged,
    #[error("internal error")]
    Internal,
}
