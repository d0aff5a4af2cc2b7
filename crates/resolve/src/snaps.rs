//! Where points meet the road: for the very point, or as remembered for its fine hexagon.

use std::convert::Infallible;
use std::sync::Arc;

use futures::StreamExt;
use hexmatrix_cache::{Cache, Flights, Grid, Lifetime, Shelf};
use hexmatrix_engine::Error;
use hexmatrix_key::{FINE, Options, Point, Snap, Spot, SpotHeading};
use hexmatrix_links::Serving;
use hexmatrix_roads::Role;
use rustc_hash::FxHashMap;

use crate::FAILURE_LIFETIME;
use crate::pair::is_cacheable;
use crate::session::Context;

const DIVERSIONS_AT_ONCE: usize = 4;

type Snaps = Result<Arc<Vec<Option<Snap>>>, Error>;

pub struct SnapCache {
    shelf: Shelf<Option<Snap>, Infallible>,
    flights: Flights<Snaps>,
    diversions: Shelf<Option<Point>, Error>,
}

impl SnapCache {
    pub fn new(cache: &Cache) -> Self {
        Self { shelf: Shelf::new(cache.clone()), flights: Flights::default(), diversions: Shelf::new(cache.clone()) }
    }
}

pub fn outside_radius(radius_m: f32) -> String {
    format!("no road within its snap radius of {radius_m} m")
}

fn id(point: Point) -> u64 {
    Spot::of(point, FINE).narrow_id(SpotHeading::of(point))
}

impl Context {
    /// The indexes that may answer this query.
    pub fn link_indexes(&self) -> impl Iterator<Item = Arc<Serving>> {
        let applies = self.caches() && !self.skips_links && self.ask.options == Options::default();
        self.profile.areas.iter().filter(move |_| applies).filter_map(|area| area.serving())
    }

    pub fn is_covered(&self, point: Point) -> bool {
        self.resolver.coverage.as_ref().is_none_or(|coverage| coverage.may_have_road_near(point.position))
    }

    /// For these very points: from the links where they are sure, or else from the engine.
    pub async fn own_snaps(&self, points: &[Point]) -> Result<Vec<Option<Snap>>, Error> {
        let mut snaps = vec![None; points.len()];
        for serving in self.link_indexes() {
            for (snap, found) in snaps.iter_mut().zip(serving.index.local.locate(Role::Origin, points).await) {
                let sure = found.filter(|found| !serving.index.needs_confirming(found) && serving.index.trusts(found));
                *snap = snap.or(sure.map(|found| found.snap));
            }
        }
        let open: Vec<usize> =
            (0..points.len()).filter(|&at| snaps[at].is_none() && self.is_covered(points[at])).collect();
        let asked = self.profile.engine.snap(&open.iter().map(|&at| points[at]).collect::<Vec<_>>(), self.ask).await?;
        open.into_iter().zip(asked).for_each(|(at, snap)| snaps[at] = snap);
        Ok(snaps)
    }

    fn snap_keys(&self, ids: impl Iterator<Item = u64>) -> Vec<String> {
        let space = self.space("pt");
        ids.map(|id| space.key(format_args!("{id:x}"))).collect()
    }

    /// By narrow id: whether the point was lately found to have no road. Never asks the engine.
    pub async fn known_roadless(&self, ids: Vec<u64>) -> Vec<bool> {
        let keys = self.snap_keys(ids.into_iter());
        self.resolver.snaps.shelf.peek(&keys).await.into_iter().map(|known| known == Some(None)).collect()
    }

    pub fn remember_snap(&self, point: Point, snap: Option<Snap>) {
        let lifetime =
            snap.map_or(Lifetime::Final(FAILURE_LIFETIME), |_| Lifetime::Renewable(self.resolver.settings.ttl));
        self.resolver.snaps.shelf.put(&self.snap_keys([id(point)].into_iter())[0], snap, lifetime);
    }

    /// The engine's snap for some point of the same fine hexagon and about the same heading.
    pub async fn hexagon_snaps(&self, points: &[Point]) -> Result<Vec<Option<Snap>>, Error> {
        if !self.caches() || self.profile.engine.local().is_some() || !points.iter().copied().all(is_cacheable) {
            return self.own_snaps(points).await;
        }
        let ids: Vec<u64> = points.iter().copied().map(id).collect();
        let keys = self.snap_keys(ids.iter().copied());
        let mut snaps = self.resolver.snaps.shelf.peek(&keys).await;
        let is_open = |&at: &usize| snaps[at].is_none() && self.is_covered(points[at]);
        let open: FxHashMap<u64, Point> = (0..points.len()).filter(is_open).map(|at| (ids[at], points[at])).collect();
        if open.is_empty() {
            return Ok(snaps.into_iter().map(Option::flatten).collect());
        }
        let load = |grid: Arc<Grid>| {
            let (context, points): (_, Vec<Point>) = (self.clone(), grid.rows.iter().map(|id| open[id]).collect());
            async move {
                let found = context.profile.engine.snap(&points, context.ask).await?;
                points.iter().zip(&found).for_each(|(&point, &snap)| context.remember_snap(point, snap));
                Ok(Arc::new(found))
            }
        };
        let wanted = Grid::new(open.keys().copied(), 0..1);
        for flight in self.resolver.snaps.flights.cover(&self.space("pt"), wanted, self.is_urgent(), load) {
            let found = flight.landed().await.expect("snapping does not panic")?;
            for (snap, id) in snaps.iter_mut().zip(&ids) {
                *snap = snap.or(flight.grid.rows.binary_search(id).ok().map(|at| found[at]));
            }
        }
        Ok(snaps.into_iter().map(Option::flatten).collect())
    }

    /// Where the engine moves some point of the same fine hexagon to. `None` also if it cannot say.
    pub async fn diversions(&self, points: Vec<Point>) -> Vec<Option<Point>> {
        let (space, context, mut found) = (self.space("div"), self.clone(), vec![None; points.len()]);
        let keys = points.iter().map(|&point| space.key(format_args!("{:x}", id(point)))).collect();
        let load = move |at: usize| {
            let (context, point) = (context.clone(), points[at]);
            async move {
                let moved = context.profile.engine.diversions(&[point], context.ask).await?[0];
                Ok((moved, Lifetime::Renewable(context.resolver.settings.ttl)))
            }
        };
        let mut loads =
            self.resolver.snaps.diversions.read_through(keys, DIVERSIONS_AT_ONCE, |_, _| true, load).boxed();
        while let Some((at, loaded)) = loads.next().await {
            found[at] = loaded.ok().and_then(|loaded| loaded.value);
        }
        found
    }

    /// What to tell the caller of points with no road, with a hint where latitude and longitude seem swapped.
    pub async fn no_road_messages(&self, points: &[Point]) -> Vec<String> {
        let swapped: Vec<Point> =
            points.iter().map(|point| point.position.swapped().unwrap_or(point.position).into()).collect();
        // It is only a hint, so an index is good enough where there is one.
        let (locals, mut snaps) = (self.profile.locals(), vec![None; points.len()]);
        for local in &locals {
            let found = local.locate(Role::Origin, &swapped).await;
            snaps.iter_mut().zip(found).for_each(|(snap, found)| *snap = snap.or(found.map(|at| at.snap)));
        }
        if locals.is_empty() {
            snaps = self.hexagon_snaps(&swapped).await.unwrap_or(snaps);
        }
        let plain = format!("no road within {} m", self.resolver.limits().snap_m);
        let message = |snap: Option<Snap>| match snap {
            Some(_) => format!("{plain}; there is one if latitude and longitude are swapped"),
            None => plain.clone(),
        };
        snaps.into_iter().map(message).collect()
    }
}
