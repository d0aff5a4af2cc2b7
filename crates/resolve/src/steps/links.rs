//! Answers from links, for the points and trips that they can be trusted with.

use hexmatrix_engine::Local;
use hexmatrix_key::{Point, Rect, Source};
use hexmatrix_links::Serving;
use hexmatrix_roads::{Role, Snapped};

use super::index::Places;
use crate::job::{Job, ends, without};
use crate::pair::is_cacheable;
use crate::{End, Error, rects, step_span};

/// Two points of one fine hexagon can be this much nearer or further from a road.
const HEXAGON_M: f32 = 8.0;
const SAME_ROAD_M: f32 = 2.0;
/// Points with no place are snapped on their own if they are no more than this share of those left.
const WORTH_ONE_IN: usize = 4;

fn role(end: End) -> Role {
    if matches!(end, End::Origin(_)) { Role::Origin } else { Role::Destination }
}

impl Job<'_> {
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
        if !gaps.is_empty() {
            rest.extend(Box::pin(self.divert(serving, &mut places, gaps)).await?);
        }
        span.record("cells", asked as i64).record("hits", (asked - rects::count(&rest)) as i64);
        Ok(rest)
    }

    /// Tries cells with no route again, from where the engine would move their ends. Returns those that still have none.
    async fn divert(&mut self, serving: &Serving, places: &mut Places, gaps: Vec<Rect>) -> Result<Vec<Rect>, Error> {
        let Serving { index, stale } = serving;
        let mut diverted = Vec::from_iter(ends(&rects::hull(&gaps)));
        diverted.retain(|&end| {
            is_cacheable(self.point(end)) && places.of(end).is_some_and(|at| index.is_diverted(role(end), &at))
        });
        let moves = self.context.diversions(diverted.iter().map(|&end| self.point(end)).collect()).await;
        let (mut moved, mut stranded) = (Vec::new(), Vec::new());
        for (end, to) in diverted.into_iter().zip(moves).filter_map(|(end, to)| Some((end, to?))) {
            if self.point(end).position.distance_m(to.position) > f64::from(index.local.snap_limit_m) {
                stranded.push(end);
            } else if let Some(mut place) =
                index.local.router.snap_as(role(end), &[to], SAME_ROAD_M)[0].filter(|at| index.trusts(at))
            {
                place.snap.heading_ignored = false;
                *places.of(end) = Some(place);
                if index.is_dead_end(role(end), &place) { &mut stranded } else { &mut moved }.push(end);
            }
        }
        let (gaps, hopeless) = without(gaps, &stranded);
        self.route_all(&index.local, places, hopeless, Source::Links, *stale, None).await?;
        let (mut rest, again) = without(gaps, &moved);
        self.route_all(&index.local, places, again, Source::Links, *stale, Some(&mut rest)).await?;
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
}
