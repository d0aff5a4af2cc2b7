//! Answers from an index in memory: the embedded engine's, or one of links.

use futures::StreamExt;
use hexmatrix_engine::{Local, Located};
use hexmatrix_key::{Point, Rect, Source};
use hexmatrix_links::Serving;
use hexmatrix_roads::{Role, Snapped};

use crate::job::{Job, ends};
use crate::{End, Error, rects, step_span};

/// Two points of one fine hexagon can be this much nearer or further from a road.
const HEXAGON_M: f32 = 8.0;
const SAME_ROAD_M: f32 = 2.0;
/// Points with no place are snapped on their own if they are no more than this share of those left.
const WORTH_ONE_IN: usize = 4;

/// By index, where each origin and each destination is on the index's roads.
struct Places([Vec<Option<Snapped>>; 2]);

impl Places {
    fn of(&mut self, end: End) -> &mut Option<Snapped> {
        match end {
            End::Origin(index) => &mut self.0[0][index as usize],
            End::Destination(index) => &mut self.0[1][index as usize],
        }
    }

    /// The waypoints of `cells` whose place, or lack of one, passes the test. Usually there are none.
    fn find(&mut self, cells: &[Rect], test: impl Fn(&Option<Snapped>) -> bool) -> Vec<End> {
        if !self.0.iter().flatten().any(&test) {
            return Vec::new();
        }
        ends(&rects::hull(cells)).filter(|&end| test(self.of(end))).collect()
    }
}

impl Job<'_> {
    async fn locate(&self, local: &Local) -> Places {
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

    pub async fn links(&mut self, serving: &Serving, cells: Vec<Rect>) -> Result<Vec<Rect>, Error> {
        if cells.is_empty() {
            return Ok(cells);
        }
        let (span, index, asked) = (step_span!("links"), &serving.index, rects::count(&cells));
        let mut places = self.locate(&index.local).await;
        places.0.iter_mut().flatten().for_each(|place| _ = place.take_if(|place| !index.trusts(place)));
        let far = places.find(&cells, |place| place.is_some_and(|place| index.needs_confirming(&place)));
        if !far.is_empty() {
            Box::pin(self.confirm(&index.local, &mut places, far)).await;
        }
        let [origins, destinations] = &places.0;
        let (known, mut rest) =
            rects::split_all(cells, |row| origins[row as usize].is_some(), |at| destinations[at as usize].is_some());
        // Taking the dead ends apart also leaves the large rectangle without gaps, which is quicker to send.
        let is_open = |role, place: Option<Snapped>| place.is_some_and(|place| !index.is_dead_end(role, &place));
        let (open, dead_ends) = rects::split_all(
            known,
            |row| is_open(Role::Origin, origins[row as usize]),
            |at| is_open(Role::Destination, destinations[at as usize]),
        );
        let (local, mut gaps) = (&index.local, Vec::new());
        self.route_all(local, &mut places, open, Source::Links, serving.stale, Some(&mut gaps)).await?;
        if !dead_ends.is_empty() {
            Box::pin(self.route_all(local, &mut places, dead_ends, Source::Links, serving.stale, None)).await?;
        }
        if !rest.is_empty() {
            let unplaced = places.find(&rest, Option::is_none);
            // OSRM does use a stray fragment of road if every point is on it.
            let is_mixed = places.0.iter().flatten().any(Option::is_some);
            let (in_voids, unplaced): (Vec<End>, _) =
                unplaced.into_iter().partition(|&end| is_mixed && index.is_void(self.point(end).position));
            rest = Box::pin(self.refuse(rest, &in_voids)).await?;
            rest = Box::pin(self.refuse_roadless(rest, unplaced)).await?;
        }
        rest.extend(gaps);
        span.record("cells", asked as i64).record("hits", (asked - rects::count(&rest)) as i64);
        Ok(rest)
    }

    /// Keeps the places of far points only if the engine knows no nearer road.
    async fn confirm(&self, local: &Local, places: &mut Places, far: Vec<End>) {
        let points: Vec<Point> = far.iter().map(|&end| self.point(end)).collect();
        // If the engine cannot say, the later steps deal with that.
        let snaps = self.context.hexagon_snaps(&points).await.unwrap_or_else(|_| vec![None; far.len()]);
        for (end, theirs) in far.into_iter().zip(snaps) {
            let agrees = |ours: &Snapped| {
                theirs.is_some_and(|theirs| {
                    (ours.snap.distance_m - theirs.distance_m).abs() <= HEXAGON_M
                        && ours.snap.heading_ignored == theirs.heading_ignored
                        && local.router.snap(&[theirs.position.into()], SAME_ROAD_M)[0].is_some()
                })
            };
            places.of(end).take_if(|ours| !agrees(ours));
        }
    }

    /// Fails the cells of those `unplaced` waypoints that the engine has no road for, and returns the others. The engine
    /// pays per point, so snapping a few is far cheaper than their long rows.
    async fn refuse_roadless(&mut self, cells: Vec<Rect>, unplaced: Vec<End>) -> Result<Vec<Rect>, Error> {
        let hull = rects::hull(&cells);
        if unplaced.is_empty() || unplaced.len() * WORTH_ONE_IN > hull.rows.len() + hull.columns.len() {
            return Ok(cells);
        }
        let points: Vec<Point> = unplaced.iter().map(|&end| self.point(end)).collect();
        let Ok(snaps) = self.context.hexagon_snaps(&points).await else { return Ok(cells) };
        let roadless: Vec<End> =
            unplaced.into_iter().zip(snaps).filter_map(|(end, snap)| snap.is_none().then_some(end)).collect();
        self.refuse(cells, &roadless).await
    }

    /// Emits cells whose ends all have places. Those with no route go to `gaps`, if given: the engine may know one.
    async fn route_all(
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
