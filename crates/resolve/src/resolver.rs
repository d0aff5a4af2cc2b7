//! The entry to all that callers and operators can ask.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use hexmatrix_cache::Cache;
use hexmatrix_key::{Point, Resolution, Snap};
use hexmatrix_roads::Router;

use crate::loader::PairCache;
use crate::profile::Profile;
use crate::route::Routes;
use crate::session::Context;
use crate::snaps::SnapCache;
use crate::{Answer, AreaState, Coverage, Error, Limits, Location, ProfileSetup, ProfileStatus, Query, Waypoint};

pub struct Settings {
    pub limits: Limits,
    /// The lifetime of pairs and routes, and how often links are renewed.
    pub ttl: Duration,
    pub hex_resolution: Resolution,
    /// The operator's own part of the graph version.
    pub version_label: String,
    /// How often each engine is asked for its version and for a few cached pairs.
    pub poll_every: Duration,
    /// A caller that reads nothing for this long loses its stream.
    pub idle_timeout: Duration,
    /// Where link tiles are kept when there is no Redis.
    pub tile_folder: PathBuf,
}

pub struct Resolver {
    pub(crate) settings: Settings,
    pub(crate) cache: Cache,
    pub(crate) pairs: PairCache,
    pub(crate) snaps: SnapCache,
    pub(crate) routes: Routes,
    pub(crate) coverage: Option<Coverage>,
    pub(crate) geocoder: Option<Arc<hexmatrix_geocode::Geocoder>>,
    profiles: Vec<Arc<Profile>>,
}

impl Resolver {
    /// Returns once each engine has been tried. Links are learnt in the background.
    pub async fn start(
        settings: Settings,
        cache: Cache,
        profiles: Vec<ProfileSetup>,
        coverage: Option<Coverage>,
    ) -> Self {
        let profiles = join_all(profiles.into_iter().map(|setup| Profile::start(setup, &settings, &cache))).await;
        Self {
            pairs: PairCache::new(&cache, settings.ttl),
            snaps: SnapCache::new(&cache),
            routes: Routes::new(cache.clone()),
            settings,
            cache,
            coverage,
            geocoder: None,
            profiles,
        }
    }

    pub fn limits(&self) -> Limits {
        self.settings.limits
    }

    pub fn idle_timeout(&self) -> Duration {
        self.settings.idle_timeout
    }

    pub fn profiles(&self) -> Vec<String> {
        self.profiles.iter().map(|profile| profile.name.clone()).collect()
    }

    /// Empty means "car".
    pub(crate) fn profile(&self, name: &str) -> Result<&Arc<Profile>, Error> {
        let name = if name.is_empty() { "car" } else { name };
        self.profiles.iter().find(|profile| profile.name == name).ok_or_else(|| {
            let is_embedded = self.profiles.iter().all(|profile| profile.engine.local().is_some());
            // The name is the caller's text, and errors are logged.
            let name: String = name.chars().take(40).flat_map(char::escape_default).collect();
            let flag = match name.as_str() {
                "car" | "bike" | "foot" if is_embedded => format!("--profile {name}"),
                _ => format!("--engine {name}=osrm+URL"),
            };
            let served = self.profiles().join(", ");
            Error::Unsupported(format!(
                "the profile \"{name}\" is not served, only {served}; start the server with {flag}"
            ))
        })
    }

    /// Empty means all.
    pub(crate) fn chosen_profiles(&self, name: &str) -> Result<&[Arc<Profile>], Error> {
        if name.is_empty() { Ok(&self.profiles) } else { self.profile(name).map(std::slice::from_ref) }
    }

    /// Fails at once for a query that cannot be served. A small one is answered before this returns.
    pub fn matrix(self: &Arc<Self>, query: Query) -> Result<Answer, Error> {
        Ok(Answer::start(self.admit(&query)?, query))
    }

    pub(crate) fn admit(self: &Arc<Self>, query: &Query) -> Result<Context, Error> {
        let Limits { waypoints, cells, .. } = self.limits();
        for (side, count) in [("origins", query.origins.len()), ("destinations", query.destinations.len())] {
            if count == 0 {
                return Err(Error::Invalid(format!("{side} is empty")));
            }
            if count > waypoints {
                return Err(Error::Invalid(format!(
                    "{side} has {count} waypoints; the limit is {waypoints} (--max-waypoints)"
                )));
            }
        }
        if query.cells() > cells {
            return Err(Error::Invalid(format!(
                "the matrix has {} cells; the limit is {cells} (--max-cells)",
                query.cells()
            )));
        }
        for (number, &(from, to)) in query.pairs.iter().flatten().enumerate() {
            if from as usize >= query.origins.len() || to as usize >= query.destinations.len() {
                let side = if from as usize >= query.origins.len() { "origin" } else { "destination" };
                return Err(Error::Invalid(format!("{side}_indexes[{number}] is past the end of {side}s")));
            }
        }
        let profile = self.profile(&query.profile)?;
        profile.engine.supports(query.options).map_err(|error| Error::Unsupported(error.to_string()))?;
        self.admit_addresses(query)?;
        Ok(Context::new(self.clone(), profile.clone(), query))
    }

    /// Where a waypoint meets the road, or `None` if no road is near enough.
    pub async fn snap(self: &Arc<Self>, profile: &str, waypoint: Waypoint) -> Result<Option<Snap>, Error> {
        let Location::Position(position) = waypoint.location else {
            return Err(Error::Invalid("only a position can be snapped".into()));
        };
        let context = Context::new(self.clone(), self.profile(profile)?.clone(), &Query::default());
        let snaps = context.own_snaps(&[Point { position, heading: waypoint.heading }]).await?;
        Ok(snaps[0].filter(|snap| waypoint.radius_m.is_none_or(|radius_m| snap.distance_m <= radius_m)))
    }

    /// The indexes that serve a profile now: the embedded engine's, or those of its areas.
    pub fn routers(&self, profile: &str) -> Result<Vec<Arc<Router>>, Error> {
        Ok(self.profile(profile)?.locals().into_iter().map(|local| local.router).collect())
    }

    pub fn status(&self) -> Vec<ProfileStatus> {
        self.profiles.iter().map(|profile| profile.status()).collect()
    }

    /// No area is still learning its first links.
    pub fn is_ready(&self) -> bool {
        self.profiles.iter().flat_map(|profile| &profile.areas).all(|area| area.status().state != AreaState::Learning)
    }

    pub async fn raise_version(&self, profile: &str) -> Result<(), Error> {
        for profile in self.chosen_profiles(profile)? {
            join_all(profile.areas.iter().map(|area| area.renew())).await;
            profile.raise_epoch().await;
        }
        Ok(())
    }

    /// An empty area means all.
    pub async fn renew_links(&self, profile: &str, area: &str) -> Result<(), Error> {
        let areas = self.chosen_profiles(profile)?.iter().flat_map(|profile| &profile.areas);
        let renewals: Vec<_> =
            areas.filter(|links| area.is_empty() || links.name == area).map(|links| links.renew()).collect();
        if renewals.is_empty() {
            return Err(Error::Unsupported(
                "there are no such links; they need --engine with --map, and --area".into(),
            ));
        }
        join_all(renewals).await;
        Ok(())
    }

    /// Tries each engine, Redis and each geocoder: what was tried, then a finding or what to fix.
    pub async fn check(&self) -> Vec<(String, Result<String, String>)> {
        let mut findings = Vec::new();
        for profile in &self.profiles {
            let found = profile.engine.version().await.map(|_| "answers".to_owned());
            let found = found.map_err(|error| format!("{error}; check the kind and URL in --engine, and that it runs"));
            findings.push((format!("{} engine for {}", profile.engine.name(), profile.name), found));
        }
        if let Some(found) = self.cache.check().await {
            let advice =
                |error| format!("{error}; check the address and password in --redis, and that it is 6.2 or later");
            findings.push(("Redis".into(), found.map(|()| "reads and writes".into()).map_err(advice)));
        }
        if let Some(geocoder) = &self.geocoder {
            findings.extend(geocoder.check().await);
        }
        findings
    }

    /// Waits a bounded time for queued writes to reach Redis, and for geocoder calls to be stored.
    pub async fn flush(&self) {
        if let Some(geocoder) = &self.geocoder {
            geocoder.flush().await;
        }
        self.cache.flush().await;
    }
}

impl From<hexmatrix_engine::Error> for Error {
    fn from(error: hexmatrix_engine::Error) -> Self {
        match error {
            hexmatrix_engine::Error::Unsupported(message) => Self::Unsupported(message),
            _ if error.is_overload() => Self::Overloaded { retry_after: Duration::from_millis(500) },
            _ => Self::EngineDown(error.to_string()),
        }
    }
}
