//! Runs an index for async callers: small work in place, large work in blocks on all cores.
//! The embedded engine and the link cache both answer through it.

mod pool;

use std::sync::Arc;

use async_trait::async_trait;
use futures::{Stream, StreamExt, stream};
use hexmatrix_key::{Leg, Point, Rect, Route, Snap, Table};
use hexmatrix_roads::{Role, Router, Snapped};

use crate::adapter::{Adapter, Capabilities, Refusal};
use crate::{Ask, Matrix};
pub use pool::{blocking, on_pool};

/// Up to this much, about a fifth of a millisecond, handing work to another thread would cost more than it saves.
const IN_PLACE_CELLS: usize = 16_384;
const IN_PLACE_POINTS: usize = 512;
/// The dense rows of this many destinations stay in the processor's cache.
const BLOCK_WIDTH: usize = 1024;
const BLOCK_CELLS: usize = 32_768;
const MOST_BLOCK_HEIGHT: usize = 512;
const BLOCKS_PER_JOB: usize = 4;

#[derive(Clone)]
pub struct Local {
    pub router: Arc<Router>,
    pub snap_limit_m: f32,
}

/// Points on an index's roads, each with its index in the query.
#[derive(Default)]
pub struct Located {
    pub indexes: Vec<u32>,
    pub snapped: Vec<Snapped>,
}

impl Located {
    /// Those of `indexes` that `snapped` has a place for.
    pub fn of(indexes: Vec<u32>, snapped: &[Option<Snapped>]) -> Self {
        let mut located = Self { snapped: Vec::with_capacity(indexes.len()), indexes };
        located.indexes.retain(|&index| snapped[index as usize].map(|one| located.snapped.push(one)).is_some());
        located
    }
}

impl Local {
    pub async fn locate(&self, role: Role, points: &[Point]) -> Vec<Option<Snapped>> {
        if points.len() <= 2 * IN_PLACE_POINTS {
            return self.router.snap_as(role, points, self.snap_limit_m);
        }
        let jobs: Vec<_> = points
            .chunks(IN_PLACE_POINTS)
            .map(|part| {
                let (local, part) = (self.clone(), part.to_vec());
                on_pool(move || {
                    pool::give_way();
                    local.router.snap_as(role, &part, local.snap_limit_m)
                })
            })
            .collect();
        futures::future::join_all(jobs).await.concat()
    }

    pub async fn locate_ends(&self, origins: &[Point], destinations: &[Point]) -> [Vec<Option<Snapped>>; 2] {
        [self.locate(Role::Origin, origins).await, self.locate(Role::Destination, destinations).await]
    }

    /// Whether [`Router::table`] may be called on the caller's own task.
    pub fn is_small(height: usize, width: usize) -> bool {
        height * width <= IN_PLACE_CELLS && height + width <= IN_PLACE_POINTS
    }

    /// Only a few jobs run ahead of the reader, and dropping the stream ends the rest.
    pub fn blocks(&self, origins: Located, destinations: Located) -> impl Stream<Item = (Rect, Table)> + Send + use<> {
        let (router, origins) = (self.router.clone(), Arc::new(origins));
        let (height, width) = (origins.indexes.len(), destinations.indexes.len());
        let strip_width = width.div_ceil(width.div_ceil(BLOCK_WIDTH).max(1)).max(1);
        let block_height = (BLOCK_CELLS / strip_width).min(MOST_BLOCK_HEIGHT);
        let strips = stream::iter((0..width).step_by(strip_width)).map({
            let router = router.clone();
            move |left| {
                let (router, columns) = (router.clone(), left..width.min(left + strip_width));
                let (indexes, snapped) =
                    (destinations.indexes[columns.clone()].to_vec(), destinations.snapped[columns].to_vec());
                on_pool(move || Arc::new((indexes, router.destinations(snapped, height))))
            }
        });
        let jobs = strips.buffered(2).flat_map(move |strip| {
            let (router, origins) = (router.clone(), origins.clone());
            stream::iter((0..height).step_by(block_height * BLOCKS_PER_JOB)).map(move |top| {
                let (router, origins, strip) = (router.clone(), origins.clone(), strip.clone());
                on_pool(move || {
                    let block = |top: usize| {
                        pool::give_way();
                        let rows = top..height.min(top + block_height);
                        let cells = Rect { rows: origins.indexes[rows.clone()].to_vec(), columns: strip.0.clone() };
                        (cells, router.rows(&origins.snapped[rows], &strip.1))
                    };
                    (top..height).step_by(block_height).take(BLOCKS_PER_JOB).map(block).collect::<Vec<_>>()
                })
            })
        });
        jobs.buffer_unordered(pool::threads() * 2).flat_map(stream::iter)
    }
}

fn snaps(located: &[Option<Snapped>]) -> Vec<Option<Snap>> {
    located.iter().map(|snapped| snapped.map(|snapped| snapped.snap)).collect()
}

#[async_trait]
impl Adapter for Local {
    fn capabilities(&self) -> Capabilities {
        let any = u32::MAX as usize;
        Capabilities {
            name: "embedded",
            avoids: false,
            departs: false,
            least_agreement: 0.96,
            on_road_tolerance: 20.0,
            turn_memory_m: 0.0,
            table_cells: any,
            points: any,
            route_stops: any,
        }
    }

    async fn table(&self, origins: &[Point], destinations: &[Point], _: Ask) -> Result<Matrix, Refusal> {
        let [from, to] = self.locate_ends(origins, destinations).await;
        let (whole, mut table) = (Rect::whole(from.len(), to.len()), Table::new(from.len(), to.len()));
        let mut blocks = self.blocks(Located::of(whole.rows, &from), Located::of(whole.columns, &to));
        while let Some((cells, part)) = blocks.next().await {
            table.fill(&cells, &part);
        }
        Ok(Matrix { table, origins: snaps(&from), destinations: snaps(&to) })
    }

    async fn snap(&self, points: &[Point], _: Ask) -> Result<Vec<Option<Snap>>, Refusal> {
        Ok(snaps(&self.locate(Role::Origin, points).await))
    }

    async fn legs(&self, stops: &[Point], _: Ask) -> Result<Vec<Leg>, Refusal> {
        let [starts, ends] = self.locate_ends(&stops[..stops.len() - 1], &stops[1..]).await;
        let leg = |(from, to): (Option<Snapped>, _)| {
            let (from, to) = from.zip(to).ok_or(Refusal::NoRoad)?;
            self.router.leg(&from, &to).ok_or(Refusal::NoRoute)
        };
        starts.into_iter().zip(ends).map(leg).collect()
    }

    async fn route(&self, from: Point, to: Point, _: Ask) -> Result<Route, Refusal> {
        let [Some(from), Some(to)] = self.locate_ends(&[from], &[to]).await.concat()[..] else {
            return Err(Refusal::NoRoad);
        };
        self.router.route(&from, &to).ok_or(Refusal::NoRoute)
    }
}
