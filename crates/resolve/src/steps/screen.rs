//! Before any lookup: points outside the coverage or their own radius, and the snaps that the caller asked for.

use hexmatrix_key::{Point, Rect};
use rustc_hash::FxHashMap;

use crate::job::{Job, ends, without};
use crate::{End, Error, ProblemKind, rects};

impl Job<'_> {
    pub fn needs_screening(&self) -> bool {
        self.context.resolver.coverage.is_some() || self.include_snapped || !self.radii_m().is_empty()
    }

    /// Those that are tighter than the server's limit.
    fn radii_m(&self) -> FxHashMap<End, f32> {
        let origins = self.origins.radii_m.iter().map(|&(index, radius_m)| (End::Origin(index), radius_m));
        let destinations =
            self.destinations.radii_m.iter().map(|&(index, radius_m)| (End::Destination(index), radius_m));
        origins.chain(destinations).filter(|&(_, radius_m)| radius_m < self.context.resolver.limits().snap_m).collect()
    }

    pub async fn screen(&mut self, cells: Vec<Rect>) -> Result<Vec<Rect>, Error> {
        let (hull, radii_m) = (rects::hull(&cells), self.radii_m());
        let (mut asked, mut refused): (Vec<End>, _) =
            ends(&hull).partition(|&end| self.context.is_covered(self.point(end)));
        asked.retain(|end| self.include_snapped || radii_m.contains_key(end));
        let points: Vec<Point> = asked.iter().map(|&end| self.point(end)).collect();
        let snaps = match self.context.own_snaps(&points).await.map_err(Error::from) {
            Ok(snaps) => snaps,
            Err(outage @ Error::EngineDown(_)) => {
                // A radius cannot be checked, so its waypoint's cells are unavailable.
                let (free, unchecked) =
                    without(self.refuse(cells, &refused).await?, &Vec::from_iter(radii_m.into_keys()));
                return self.unavailable(unchecked, outage).await.map(|()| free);
            }
            Err(error) => return Err(error),
        };
        let mut wanted = Vec::new();
        for (end, snap) in asked.into_iter().zip(snaps) {
            match (snap, radii_m.get(&end)) {
                (None, _) => refused.push(end),
                (Some(snap), Some(&radius_m)) if snap.distance_m > radius_m => {
                    let message = crate::snaps::outside_radius(radius_m);
                    self.sink.problem(self.in_query(end), ProblemKind::NoRoadNearby, message).await?;
                    refused.push(end);
                }
                (Some(snap), _) if self.include_snapped => wanted.push((self.in_query(end), snap)),
                _ => {}
            }
        }
        self.sink.snapped(wanted).await?;
        self.refuse(cells, &refused).await
    }
}
