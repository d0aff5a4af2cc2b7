//! One trip with its line, cached under the same spots as pairs.

use std::sync::Arc;

use futures::StreamExt;
use hexmatrix_cache::{Lifetime, Shelf};
use hexmatrix_key::{Accuracy, CellStatus, Cost, Point, Route, Snap, Source, SpotHeading};
use hexmatrix_roads::Role;
use serde::{Deserialize, Serialize};

use crate::job::HEADING_IGNORED;
use crate::pair::{Grain, Keyed, is_cacheable};
use crate::session::Context;
use crate::{End, Error, FAILURE_LIFETIME, Problem, ProblemKind, Query, Resolver, RouteAnswer};

pub type Routes = Shelf<Arc<Trip>, hexmatrix_engine::Error>;

#[derive(Serialize, Deserialize)]
pub struct Trip {
    headings: [SpotHeading; 2],
    snaps: [Option<Snap>; 2],
    route: Option<Route>,
}

impl Resolver {
    /// For the query's one origin and one destination.
    pub async fn route(self: &Arc<Self>, query: Query) -> Result<RouteAnswer, Error> {
        let context = self.admit(&query)?;
        if query.accuracy == Accuracy::Hex {
            return Err(Error::Invalid("accuracy: a route cannot be HEX; use ROAD or EXACT".into()));
        }
        let radii_m = [query.origins[0].radius_m, query.destinations[0].radius_m];
        let answer = async {
            match self.place_ends(&query).await? {
                Ok(ends) => context.route(ends, radii_m).await,
                Err(problems) => Ok(RouteAnswer {
                    status: crate::addresses::status(problems.iter().map(|problem| problem.kind)),
                    cost: Cost::NO_ROUTE,
                    line: Vec::new(),
                    source: None,
                    stale: false,
                    problems,
                    version: context.version.unwrap_or_default(),
                }),
            }
        };
        match query.deadline {
            Some(deadline) => {
                tokio::time::timeout_at(deadline.into(), answer).await.map_err(|_| Error::DeadlineExceeded)?
            }
            None => answer.await,
        }
    }
}

impl Context {
    pub async fn route(&self, ends: [Point; 2], radii_m: [Option<f32>; 2]) -> Result<RouteAnswer, Error> {
        let [from, to] = ends.map(|point| Keyed::new(point, Grain::Fine));
        let has_radius = radii_m.iter().flatten().any(|&radius_m| radius_m < self.resolver.limits().snap_m);
        let is_shared = self.caches()
            && self.profile.engine.local().is_none()
            && !has_radius
            && from.spot.hexagon() != to.spot.hexagon()
            && ends.into_iter().all(is_cacheable);
        let (trip, source, stale) = if is_shared {
            self.cached_trip(from, to).await?
        } else {
            (Arc::new(self.trip(ends, self.own_snaps(&ends).await?).await?), Source::Engine, false)
        };

        let (mut problems, mut status) =
            (Vec::new(), if trip.route.is_some() { CellStatus::Ok } else { CellStatus::NoRoute });
        for (number, end) in [End::Origin(0), End::Destination(0)].into_iter().enumerate() {
            let (kind, message) = match (trip.snaps[number], radii_m[number]) {
                (None, _) => (ProblemKind::NoRoadNearby, self.no_road_messages(&[ends[number]]).await.remove(0)),
                (Some(snap), Some(radius_m)) if snap.distance_m > radius_m => {
                    (ProblemKind::NoRoadNearby, crate::snaps::outside_radius(radius_m))
                }
                (Some(snap), _) if snap.heading_ignored => (ProblemKind::HeadingIgnored, HEADING_IGNORED.into()),
                _ => continue,
            };
            status = if kind == ProblemKind::NoRoadNearby { CellStatus::BadWaypoint } else { status };
            problems.push(Problem { end, kind, message });
        }
        let route = trip.route.clone().filter(|_| status == CellStatus::Ok);
        let Route { cost, line } = route.unwrap_or(Route { cost: Cost::NO_ROUTE, line: Vec::new() });
        let source = (status == CellStatus::Ok).then_some(source);
        Ok(RouteAnswer { status, cost, line, source, stale, problems, version: self.version.unwrap_or_default() })
    }

    async fn trip(&self, ends: [Point; 2], snaps: Vec<Option<Snap>>) -> Result<Trip, hexmatrix_engine::Error> {
        let route = match snaps[0].zip(snaps[1]) {
            Some((at, _)) if ends[0].is_identical(ends[1]) => {
                Some(Route { cost: Cost::ZERO, line: vec![at.position; 2] })
            }
            Some((from, to)) => self.profile.engine.route((ends[0], from), (ends[1], to), self.ask).await?,
            None => None,
        };
        Ok(Trip { headings: ends.map(SpotHeading::of), snaps: [snaps[0], snaps[1]], route })
    }

    async fn cached_trip(&self, from: Keyed, to: Keyed) -> Result<(Arc<Trip>, Source, bool), Error> {
        // Two carriageways can share a hexagon, so where there is a map the origin's place is in the key.
        let mut road = hexmatrix_key::GraphVersion::default();
        for local in self.profile.locals() {
            for place in local.locate(Role::Origin, &[from.point]).await[0].iter().flat_map(|snapped| snapped.places())
            {
                road = road.and(format!("{:?}", local.router.lines().middle(place).0));
            }
        }
        let key = self.space("line").key(format_args!("{}:{}:{road}", from.spot, to.spot));
        let serves = move |trip: &Trip| trip.headings[0].serves(from.heading) && trip.headings[1].serves(to.heading);
        let context = self.clone();
        let load = move |_| {
            let (context, ends) = (context.clone(), [from.point, to.point]);
            async move {
                let trip = context.trip(ends, context.hexagon_snaps(&ends).await?).await?;
                let ttl = Lifetime::Renewable(context.resolver.settings.ttl);
                let lifetime = if trip.route.is_some() { ttl } else { Lifetime::Final(FAILURE_LIFETIME) };
                Ok((Arc::new(trip), lifetime))
            }
        };
        let mut found = self.resolver.routes.read_through(vec![key], 1, move |_, trip| serves(trip), load).boxed();
        let found = found.next().await.ok_or(Error::Internal)?.1?;
        // A load that another caller started may be for a heading too far from ours.
        if !serves(&found.value) {
            let ends = [from.point, to.point];
            return Ok((Arc::new(self.trip(ends, self.own_snaps(&ends).await?).await?), Source::Engine, false));
        }
        Ok((found.value, crate::loader::source(found.tier), found.stale))
    }
}
