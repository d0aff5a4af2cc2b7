//! The unary answers, each a fold over the one stream of blocks.

use std::collections::BinaryHeap;

use futures::StreamExt;
use hexmatrix_key::{CellStatus, Cost, Snap, Table};
use hexmatrix_resolve::{Answer, Block, End, Error, Event, Problem, Summary};
use rustc_hash::FxHashMap;

/// All that a stream says besides its cells.
#[derive(Default)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub snapped: Vec<(End, Snap)>,
    pub summary: Summary,
    pub stale: bool,
    /// Why some cells are unavailable.
    pub outage: Option<Error>,
}

async fn fold(answer: &mut Answer, mut take: impl FnMut(Block)) -> Result<Findings, Error> {
    let (mut findings, mut complete) = (Findings::default(), false);
    while let Some(event) = answer.next().await {
        match event {
            Ok(Event::Block(block)) => {
                findings.stale |= block.stale;
                take(block);
            }
            Ok(Event::Problem(problem)) => findings.problems.push(problem),
            Ok(Event::Snapped(snaps)) => findings.snapped.extend(snaps),
            Ok(Event::Summary(summary)) => (findings.summary, complete) = (summary, true),
            Err(error @ Error::EngineDown(_)) if complete => findings.outage = Some(error),
            Err(error) => return Err(error),
        }
    }
    findings.problems.sort_by_key(|problem| problem.end);
    findings.snapped.sort_by_key(|&(end, _)| end);
    if complete { Ok(findings) } else { Err(Error::Internal) }
}

#[inline]
fn each_cell(block: &Block, mut visit: impl FnMut(u32, u32, Cost, CellStatus)) {
    for (row, &origin) in block.cells.rows.iter().enumerate() {
        for (column, &destination) in block.cells.columns.iter().enumerate() {
            let status = block.statuses.get(row * block.table.width + column).copied().unwrap_or(CellStatus::Ok);
            visit(origin, destination, block.table.get(row, column), status);
        }
    }
}

/// Costs with a status each.
pub struct Cells {
    pub table: Table,
    pub statuses: Vec<CellStatus>,
}

impl Cells {
    fn new(height: usize, width: usize) -> Self {
        Self { table: Table::new(height, width), statuses: vec![CellStatus::Unavailable; height * width] }
    }

    #[inline]
    fn set(&mut self, row: usize, column: usize, cost: Cost, status: CellStatus) {
        self.table.set(row, column, cost);
        self.statuses[row * self.table.width + column] = status;
    }
}

/// The whole matrix, in input order.
pub async fn table(answer: &mut Answer, height: usize, width: usize) -> Result<(Cells, Findings), Error> {
    let mut cells = Cells::new(height, width);
    let findings = fold(answer, |block| {
        each_cell(&block, |origin, destination, cost, status| {
            cells.set(origin as usize, destination as usize, cost, status);
        });
    })
    .await?;
    Ok((cells, findings))
}

/// One row that holds the chosen pairs, in the order asked.
pub async fn pairs(answer: &mut Answer, pairs: &[(u32, u32)]) -> Result<(Cells, Findings), Error> {
    let mut found = FxHashMap::default();
    let findings = fold(answer, |block| {
        each_cell(&block, |origin, destination, cost, status| {
            found.insert((origin, destination), (cost, status));
        });
    })
    .await?;
    let mut cells = Cells::new(1, pairs.len());
    for (column, pair) in pairs.iter().enumerate() {
        let &(cost, status) = found.get(pair).ok_or(Error::Internal)?;
        cells.set(0, column, cost, status);
    }
    Ok((cells, findings))
}

/// Ordered by duration, then index. Floats that are not negative sort as their bits do.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Neighbor {
    duration_bits: u32,
    pub index: u32,
    distance_bits: u32,
}

impl Neighbor {
    fn new(index: u32, cost: Cost) -> Self {
        Self { duration_bits: cost.duration_s.abs().to_bits(), index, distance_bits: cost.distance_m.to_bits() }
    }

    pub fn cost(&self) -> Cost {
        Cost { duration_s: f32::from_bits(self.duration_bits), distance_m: f32::from_bits(self.distance_bits) }
    }
}

/// The `k` quickest partners of each of `lists` origins, or destinations.
pub async fn nearest(
    answer: &mut Answer,
    per_origin: bool,
    lists: usize,
    k: usize,
) -> Result<(Vec<Vec<Neighbor>>, Findings), Error> {
    let mut best = vec![BinaryHeap::new(); lists];
    let findings = fold(answer, |block| {
        each_cell(&block, |origin, destination, cost, status| {
            if status != CellStatus::Ok {
                return;
            }
            let (list, index) = if per_origin { (origin, destination) } else { (destination, origin) };
            let (kept, neighbor) = (&mut best[list as usize], Neighbor::new(index, cost));
            if kept.len() < k {
                kept.push(neighbor);
            } else if let Some(mut slowest) = kept.peek_mut()
                && neighbor < *slowest
            {
                *slowest = neighbor;
            }
        });
    })
    .await?;
    Ok((best.into_iter().map(BinaryHeap::into_sorted_vec).collect(), findings))
}
