//! One area's links as requests and operators see them, and the state that they share with its keeper.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwapOption;
use hexmatrix_cache::{Cache, Shelf, now_ms};
use hexmatrix_engine::{Engine, Error};
use hexmatrix_key::GraphVersion;
use hexmatrix_roads::{Area, RoadMap};
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::keeper::Keeper;
use crate::survey::Tile;
use crate::{AreaState, AreaStatus, Index, Progress};

pub struct Setup {
    pub profile: String,
    pub name: String,
    pub area: Option<Area>,
    pub map: Arc<RoadMap>,
    pub engine: Arc<Engine>,
    pub cache: Cache,
    /// Keeps apart the tiles of deployments that share a Redis.
    pub key_prefix: String,
    pub renew_every: Duration,
    /// Told when the running sample finds that the engine's answers have changed.
    pub drifted: Arc<Notify>,
}

pub struct Serving {
    pub index: Arc<Index>,
    pub stale: bool,
}

pub struct AreaLinks {
    pub name: String,
    shared: Arc<Shared>,
    _task: AbortOnDropHandle<()>,
}

pub(crate) struct Shared {
    pub setup: Setup,
    pub tiles: Shelf<Arc<Tile>, Error>,
    pub serving: ArcSwapOption<Serving>,
    pub status: watch::Sender<AreaStatus>,
    /// The engine's version, once it is known, and the round.
    pub wanted: watch::Sender<(Option<GraphVersion>, u64)>,
}

impl AreaLinks {
    pub fn start(setup: Setup) -> Self {
        let progress = Progress { step: "waiting for the engine".into(), ..Progress::default() };
        let shared = Arc::new(Shared {
            tiles: Shelf::new(setup.cache.clone()),
            serving: ArcSwapOption::empty(),
            status: watch::Sender::new(AreaStatus { progress, ..AreaStatus::default() }),
            wanted: watch::Sender::new((None, 0)),
            setup,
        });
        let keeper = Keeper::new(shared.clone());
        Self { name: shared.setup.name.clone(), shared, _task: AbortOnDropHandle::new(tokio::spawn(keeper.run())) }
    }

    pub fn serving(&self) -> Option<Arc<Serving>> {
        self.shared.serving.load_full()
    }

    pub fn status(&self) -> AreaStatus {
        self.shared.status.borrow().clone()
    }

    pub fn set_engine_version(&self, version: GraphVersion) {
        if self.shared.wanted.send_if_modified(|wanted| wanted.0.replace(version) != Some(version)) {
            self.shared.mark_outdated();
        }
    }

    /// Learns the links again, on every replica.
    pub async fn renew(&self) {
        self.shared.start_round(now_ms() | 1).await;
    }
}

impl Shared {
    /// Joins the latest round of any replica, or starts the one given if it is later.
    pub async fn start_round(&self, round: u64) {
        let (key, own) = (format!("{}:round:{}", self.setup.key_prefix, self.setup.name), self.wanted.borrow().1);
        let round = self.setup.cache.raise(&key, round.max(own)).await;
        let is_new = self.wanted.send_if_modified(|wanted| {
            let is_new = round > wanted.1;
            wanted.1 = wanted.1.max(round);
            is_new
        });
        if is_new && round % 2 == 1 {
            self.mark_outdated();
        }
    }

    pub fn mark_outdated(&self) {
        self.serving.rcu(|serving| Some(Arc::new(Serving { index: serving.as_ref()?.index.clone(), stale: true })));
        self.status.send_modify(|status| {
            status.state = if self.serving.load().is_some() { AreaState::Renewing } else { AreaState::Learning };
        });
    }

    pub fn gauge(&self, name: &'static str) -> metrics::Gauge {
        metrics::gauge!(name, "profile" => self.setup.profile.clone(), "area" => self.setup.name.clone())
    }
}
