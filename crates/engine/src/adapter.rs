//! What each engine supplies: single calls, with no splitting and no second attempts.

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use hexmatrix_key::{Cost, Leg, Options, Point, Rect, Route, Snap, Table};
use hexmatrix_upstream::{Priority, Reply, Request};
use serde::de::DeserializeOwned;

const CALLS_AT_ONCE: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Ask {
    pub options: Options,
    pub priority: Priority,
}

/// A table, and where its points met the road. A point with no snap has no road nearby, and its cells have no route.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Matrix {
    pub table: Table,
    pub origins: Vec<Option<Snap>>,
    pub destinations: Vec<Option<Snap>>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the engine failed: {0}")]
    Failed(#[from] hexmatrix_upstream::Error),
    #[error("{0}")]
    Unsupported(String),
}

impl Error {
    pub fn is_overload(&self) -> bool {
        matches!(self, Self::Failed(hexmatrix_upstream::Error::Overloaded))
    }
}

/// Why one call has no answer.
#[derive(Debug)]
pub enum Refusal {
    /// Over the engine's limit on cells, or on the stops of a route.
    TooBig,
    /// The engine hung up on a long request.
    TooLong,
    /// Some point has no road; the engine need not say which.
    NoRoad,
    /// Some leg has no route.
    NoRoute,
    Error(Error),
}

impl From<hexmatrix_upstream::Error> for Refusal {
    fn from(error: hexmatrix_upstream::Error) -> Self {
        match error {
            hexmatrix_upstream::Error::Closed => Self::TooLong,
            error => Self::Error(error.into()),
        }
    }
}

/// For a refusal that asking differently did not cure.
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Error(error) => error,
            Refusal::TooLong => hexmatrix_upstream::Error::Closed.into(),
            other => hexmatrix_upstream::Error::Garbled(format!("it refuses the smallest request as {other:?}")).into(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Capabilities {
    pub name: &'static str,
    pub avoids: bool,
    pub departs: bool,
    /// The share of its tables' cells that its own legs should add up to. Links that do worse are not used.
    pub least_agreement: f32,
    /// The heading tolerance for a point that lies exactly on its road and faces exactly its way.
    pub on_road_tolerance: f64,
    /// What a turn costs can depend on the turn before it, if that was no further back than this.
    pub turn_memory_m: f32,
    /// What to try first. The engine's real limits are learnt from its refusals.
    pub table_cells: usize,
    pub points: usize,
    pub route_stops: usize,
}

/// A call whose reply changes when the engine's data does.
pub struct VersionProbe {
    pub request: Request,
    pub read: Box<dyn Fn(Reply) -> Result<String, String> + Send + Sync>,
}

#[async_trait]
pub trait Adapter: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    async fn table(&self, origins: &[Point], destinations: &[Point], ask: Ask) -> Result<Matrix, Refusal>;

    /// Where each point meets a road that runs its way, however far that is.
    async fn snap(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Snap>>, Refusal>;

    /// Where the engine moves each point to, however far, if the road that it snaps to is cut off. Most move none.
    async fn diversions(&self, points: &[Point], _: Ask) -> Result<Vec<Option<Point>>, Refusal> {
        Ok(vec![None; points.len()])
    }

    /// The trip from each stop to the next.
    async fn legs(&self, stops: &[Point], ask: Ask) -> Result<Vec<Leg>, Refusal>;

    async fn route(&self, from: Point, to: Point, ask: Ask) -> Result<Route, Refusal>;
}

/// An engine's numbers in tenths, as the cache stores them. They can be slightly negative.
pub fn cost(duration_s: Option<f32>, distance_m: Option<f32>) -> Cost {
    let tenths = |value: f32| (value * 10.0 + 0.5) as u32 as f32 / 10.0;
    match duration_s.zip(distance_m) {
        Some((duration_s, distance_m)) if duration_s < 1e8 && distance_m < 1e8 => {
            Cost { duration_s: tenths(duration_s), distance_m: tenths(distance_m) }
        }
        _ => Cost::NO_ROUTE,
    }
}

/// `None` if the numbers make no sense.
pub fn leg(weight: f32, duration_s: f32, distance_m: f32) -> Option<Leg> {
    let cost = cost(Some(duration_s), Some(distance_m));
    cost.is_route().then_some(Leg { weight: weight.max(0.0), duration_s: cost.duration_s, distance_m: cost.distance_m })
}

/// For an adapter that makes several calls of one. The answers keep their order.
pub async fn each<T>(calls: Vec<impl Future<Output = Result<T, Refusal>>>) -> Result<Vec<T>, Refusal> {
    stream::iter(calls).buffered(CALLS_AT_ONCE).try_collect().await
}

/// Row by row.
pub fn indexes(cells: &Rect) -> impl Iterator<Item = (usize, usize)> {
    cells.rows.iter().flat_map(|&row| cells.columns.iter().map(move |&column| (row as usize, column as usize)))
}

/// The cost of a single trip, as a cell of a table.
pub fn cell(trip: Result<Leg, Refusal>) -> Result<Cost, Refusal> {
    match trip {
        Err(Refusal::NoRoute) => Ok(Cost::NO_ROUTE),
        trip => trip.map(Leg::cost),
    }
}

/// The message leaves out what serde would quote from the reply, which may be a position.
pub fn json<T: DeserializeOwned>(reply: &Reply) -> Result<T, String> {
    let parsed = crate::blocking(reply.body.len() > 200_000, || serde_json::from_slice(&reply.body));
    parsed.map_err(|_| format!("HTTP {} with a body that is not the expected JSON", reply.status))
}
