//! Where a query's events go. It counts cells, applies the cut-off, and waits for a slow reader.

use std::sync::LazyLock;
use std::time::Duration;

use hexmatrix_key::{CellStatus, Cost, Rect, Snap, Source, Table};
use rustc_hash::FxHashSet;
use tokio::sync::mpsc::{self, error::TrySendError};

use crate::{Block, End, Error, Event, Problem, ProblemKind, Summary};

static CELLS: LazyLock<[metrics::Counter; 6]> = LazyLock::new(|| {
    ["l1", "l2", "engine", "links", "failed", "unavailable"]
        .map(|source| metrics::counter!("hexmatrix_cells_total", "source" => source))
});
static STALE_CELLS: LazyLock<metrics::Counter> = LazyLock::new(|| metrics::counter!("hexmatrix_stale_cells_total"));

pub struct Sink {
    events: mpsc::Sender<Event>,
    cutoff: Option<Cost>,
    idle_timeout: Duration,
    summary: Summary,
    /// Each problem of a waypoint is told once, and so is its snap, which has no kind.
    told: FxHashSet<(End, Option<ProblemKind>)>,
    /// Why some cells are unavailable.
    outage: Option<Error>,
}

impl Sink {
    pub fn new(events: mpsc::Sender<Event>, cutoff: Option<Cost>, idle_timeout: Duration) -> Self {
        Self { events, cutoff, idle_timeout, summary: Summary::default(), told: FxHashSet::default(), outage: None }
    }

    async fn send(&self, event: Event) -> Result<(), Error> {
        let Err(TrySendError::Full(event)) = self.events.try_send(event) else { return Ok(()) };
        Box::pin(self.events.send_timeout(event, self.idle_timeout)).await.map_err(|_| Error::ReaderStalled)
    }

    pub async fn problem(&mut self, end: End, kind: ProblemKind, message: impl Into<String>) -> Result<(), Error> {
        if self.told.insert((end, Some(kind))) {
            self.send(Event::Problem(Problem { end, kind, message: message.into() })).await?;
        }
        Ok(())
    }

    pub async fn snapped(&mut self, mut snaps: Vec<(End, Snap)>) -> Result<(), Error> {
        self.told.reserve(snaps.len());
        snaps.retain(|&(end, _)| self.told.insert((end, None)));
        if snaps.is_empty() { Ok(()) } else { self.send(Event::Snapped(snaps)).await }
    }

    /// Makes the stream end with `error`, after its summary.
    pub fn note_outage(&mut self, error: Error) {
        self.outage.get_or_insert(error);
    }

    /// Sends cells that all have one failing status.
    pub async fn fail(&mut self, cells: &Rect, status: CellStatus) -> Result<(), Error> {
        for cells in crate::rects::blocks(std::slice::from_ref(cells)) {
            let table = Table::new(cells.rows.len(), cells.columns.len());
            self.block(cells, table, status, None, false).await?;
        }
        Ok(())
    }

    /// Sends one block, whose infinite cells get the status `gap`.
    pub async fn block(
        &mut self,
        cells: Rect,
        mut table: Table,
        gap: CellStatus,
        source: Option<Source>,
        stale: bool,
    ) -> Result<(), Error> {
        // Simple loops, which become vector instructions.
        let mut statuses = Vec::new();
        if self.cutoff.is_some() || table.has_gaps() {
            statuses.extend(
                table.durations_s.iter().map(|&duration| if duration == f32::INFINITY { gap } else { CellStatus::Ok }),
            );
        }
        if let Some(most) = self.cutoff {
            for ((duration_s, distance_m), status) in
                table.durations_s.iter_mut().zip(&mut table.distances_m).zip(&mut statuses)
            {
                if *status == CellStatus::Ok && (*duration_s > most.duration_s || *distance_m > most.distance_m) {
                    (*duration_s, *distance_m, *status) = (f32::INFINITY, f32::INFINITY, CellStatus::BeyondCutoff);
                }
            }
        }
        let failed = u64::from(statuses.iter().map(|&status| u32::from(status != CellStatus::Ok)).sum::<u32>());
        let answered = cells.cells() as u64 - failed;
        if failed == 0 {
            statuses.clear();
        }
        self.summary.failed_cells += failed;
        self.summary.unavailable_cells += if gap == CellStatus::Unavailable { failed } else { 0 };
        match source {
            Some(Source::L1) => self.summary.l1_cells += answered,
            Some(Source::L2) => self.summary.l2_cells += answered,
            Some(Source::Engine) => self.summary.engine_cells += answered,
            Some(Source::Links) => self.summary.link_cells += answered,
            None => {}
        }
        if stale {
            STALE_CELLS.increment(answered);
        }
        self.send(Event::Block(Block { cells, table, statuses, source, stale })).await
    }

    pub async fn finish(&mut self) -> Result<(), Error> {
        self.send(Event::Summary(self.summary)).await?;
        self.outage.take().filter(|_| self.summary.unavailable_cells > 0).map_or(Ok(()), Err)
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        let Summary { l1_cells, l2_cells, engine_cells, link_cells, failed_cells, unavailable_cells } = self.summary;
        let counts =
            [l1_cells, l2_cells, engine_cells, link_cells, failed_cells - unavailable_cells, unavailable_cells];
        CELLS.iter().zip(counts).filter(|&(_, count)| count > 0).for_each(|(counter, count)| counter.increment(count));
    }
}
