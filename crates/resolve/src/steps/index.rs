//! Answers from an index in memory: the embedded engine's, or one of links.

use futures::StreamExt;
use hexmatrix_engine::{Local, Located};
use hexmatrix_key::{Rect, Source};
use hexmatrix_roads::Snapped;

use crate::job::{Job, ends};
use crate::{End, Error, rects, step_span};

/// By index, where each origin and each destination is on the index's roads.
pub struct Places(pub [Vec<Option<Snapped>>; 2]);

impl Places {
    pub fn of(&mut self, end: End) -> &mut Option<Snapped> {
        match end {
            End::Origin(index) => &mut self.0[0][index as usize],
            End::Destination(index) => &mut self.0[1][index as usize],
        }
    }

    /// The waypoints of `cells` whose place, or lack of one, passes the test. Usually there are none.
    pub fn find(&mut self, cells: &[Rect], test: impl Fn(&Option<Snapped>) -> bool) -> Vec<End> {
        if !self.0.iter().flatten().any(&test) {
            return Vec::new();
        }
        ends(&rects::hull(cells)).filter(|&end| test(self.of(end))).collect()
    }
}

impl Job<'_> {
    pub async fn locate(&self, local: &Local) -> Places {
        Places(local.locate_ends(&self.origins.points, &self.destinations.points).await)
    }

    pub async fn embedded(&mut self, local: &Local, cells: Vec<Rect>) -> Result<(), Error> {
        if cells.is_empty() {
            return Ok(());
        }
        let span = step_span!("engine");
        span.record("cells", rects::count(&cells) as i64);
        let mut places = self.locate(local).await;
        let roadless = places.find(&cells, Option::is_none);
        let cells = self.refuse(cells, &roadless).await?;
        self.route_all(local, &mut places, cells, Source::Engine, false, None).await
    }

    /// Emits cells whose ends all have places. Those with no route go to `gaps`, if given: the engine may know one.
    pub async fn route_all(
        &mut self,
        local: &Local,
        places: &mut Places,
        cells: Vec<Rect>,
        source: Source,
        stale: bool,
        mut gaps: Option<&mut Vec<Rect>>,
    ) -> Result<(), Error> {
        for end in places.find(&cells, |place| place.is_some_and(|place| place.snap.heading_ignored)) {
            self.ignore_heading(end).await?;
        }
        for Rect { rows, columns } in cells {
            let (origins, destinations) = (Located::of(rows, &places.0[0]), Located::of(columns, &places.0[1]));
            if Local::is_small(origins.indexes.len(), destinations.indexes.len()) {
                let table = local.router.table(&origins.snapped, &destinations.snapped);
                let cells = Rect { rows: origins.indexes, columns: destinations.indexes };
                self.emit_routes(cells, table, source, stale, gaps.as_deref_mut()).await?;
                continue;
            }
            let mut blocks = local.blocks(origins, destinations).boxed();
            while let Some((cells, table)) = blocks.next().await {
                self.emit_routes(cells, table, source, stale, gaps.as_deref_mut()).await?;
            }
        }
        Ok(())
    }
}
