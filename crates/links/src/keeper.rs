//! The task that keeps one area's links current.
//!
//! It wants an edition: the engine's version, and a round that all replicas share. The timer, an operator and the
//! running sample each start a new round. Whenever the wanted edition is not the one last tried, learning starts
//! over, and meanwhile the old index serves.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::OptionFuture;
use hexmatrix_cache::{STALE_MS, now_ms};
use hexmatrix_engine::Error;
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::area::Shared;
use crate::check::{self, Verdict, Watch};
use crate::learn::{Failure, learn};
use crate::survey::{Edition, Survey};
use crate::{AreaState, AreaStatus, Index, Progress, Serving, Setup};

const TICK: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_secs(2);
/// While the engine answers, links that are known to be outdated serve for no longer than this.
const LONGEST_OUTDATED: Duration = Duration::from_secs(15 * 60);

type Learning = AbortOnDropHandle<Result<(Index, Verdict), String>>;

pub struct Keeper {
    shared: Arc<Shared>,
    tried: Option<Edition>,
    learning: Option<Learning>,
    current: Option<Current>,
}

struct Current {
    index: Arc<Index>,
    watch: Watch,
    /// When the engine last agreed with it.
    confirmed: Instant,
    /// For how long it has served although it is outdated and the engine is up.
    outdated_for: Duration,
}

impl Keeper {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, tried: None, learning: None, current: None }
    }

    pub async fn run(mut self) {
        let mut wanted = self.shared.wanted.subscribe();
        // Tiles of the stored round are used first, however old, so that a restart is quick.
        self.shared.start_round(0).await;
        if self.shared.wanted.borrow().1 == 0 {
            self.shared.start_round(self.timer_round()).await;
        }
        loop {
            let (version, round) = *wanted.borrow_and_update();
            let edition = version.map(|version| Edition { engine: version.0, round });
            if let Some(edition) = edition.filter(|_| edition != self.tried) {
                let state = if self.current.is_some() { AreaState::Renewing } else { AreaState::Learning };
                self.shared.status.send_modify(|status| status.state = state);
                self.learning =
                    Some(AbortOnDropHandle::new(tokio::spawn(learn_and_check(self.shared.clone(), edition))));
                self.tried = Some(edition);
            }
            tokio::select! {
                biased;
                _ = wanted.changed() => {}
                Some(learnt) = OptionFuture::from(self.learning.as_mut()) => {
                    self.learning = None;
                    self.conclude(learnt.unwrap_or_else(|_| Err("an internal error".into()))).await;
                }
                () = sleep(TICK) => self.tick().await,
            }
        }
    }

    /// Replicas that start a round by the timer agree on it without talking: it is a whole number of periods.
    fn timer_round(&self) -> u64 {
        let period_ms = (self.shared.setup.renew_every.as_millis() as u64).max(1);
        let last = self.shared.wanted.borrow().1;
        (last + now_ms().saturating_sub(last) / period_ms * period_ms + 1) & !1
    }

    async fn conclude(&mut self, learnt: Result<(Index, Verdict), String>) {
        let Setup { profile, name: area, .. } = &self.shared.setup;
        let reason = match learnt {
            Ok((index, Verdict::Sound(tally))) => {
                let (agreement, megabytes) =
                    (100.0 * (1.0 - tally.wrong_share()), index.local.router.label_bytes() >> 20);
                let border_pieces = index.border.pieces.iter().filter(|&&is_border| is_border).count();
                let pieces = index.border.pieces.len();
                tracing::info!(
                    profile,
                    area,
                    pieces,
                    border_pieces,
                    megabytes,
                    "links in use; {agreement:.1}% agree with the engine"
                );
                let index = Arc::new(index);
                self.shared.serving.store(Some(Arc::new(Serving { index: index.clone(), stale: false })));
                let (watch, confirmed, outdated_for) = (Watch::default(), Instant::now(), Duration::ZERO);
                self.current = Some(Current { index, watch, confirmed, outdated_for });
                self.shared.status.send_replace(AreaStatus { state: AreaState::InUse, ..AreaStatus::default() });
                return;
            }
            Ok((_, Verdict::Outdated)) => return self.drifted().await,
            Ok((_, Verdict::Disagrees(tally))) => {
                format!(
                    "{:.1}% of sampled trips differ from the engine's; is the map the engine's?",
                    100.0 * tally.wrong_share()
                )
            }
            Err(reason) => reason,
        };
        tracing::warn!(profile, area, "links are not used: {reason}");
        self.withdraw();
        let progress = Progress { step: reason, ..Progress::default() };
        self.shared.status.send_replace(AreaStatus { state: AreaState::Rejected, progress });
    }

    fn withdraw(&mut self) {
        self.current = None;
        self.shared.serving.store(None);
        self.shared.status.send_modify(|status| status.state = AreaState::Learning);
    }

    async fn drifted(&self) {
        let Setup { profile, name: area, drifted, .. } = &self.shared.setup;
        tracing::info!(profile, area, "the engine's answers have changed; learning the links again");
        // Another replica may have noticed first.
        self.shared.start_round(0).await;
        if self.tried.is_some_and(|tried| tried.round == self.shared.wanted.borrow().1) {
            self.shared.start_round(now_ms() | 1).await;
            drifted.notify_one();
        }
    }

    async fn tick(&mut self) {
        let shared = self.shared.clone();
        let Setup { engine, renew_every, .. } = &shared.setup;
        let is_due = now_ms() >= shared.wanted.borrow().1 + renew_every.as_millis() as u64 && self.learning.is_none();
        shared.start_round(if is_due { self.timer_round() } else { 0 }).await;

        let (progress, serving) = (shared.status.borrow().progress.clone(), shared.serving.load_full());
        let step_done = if self.learning.is_some() { progress.done as f64 / progress.total.max(1) as f64 } else { 1.0 };
        shared.gauge("hexmatrix_links_step_progress_ratio").set(step_done);
        shared.gauge("hexmatrix_links_in_use").set(u8::from(serving.is_some()));
        shared.gauge("hexmatrix_links_stale").set(u8::from(serving.as_ref().is_some_and(|serving| serving.stale)));
        let (Some(current), Some(serving)) = (&mut self.current, serving) else { return };

        if serving.stale {
            current.outdated_for += if engine.is_up() { TICK } else { Duration::ZERO };
            if current.outdated_for > LONGEST_OUTDATED || current.confirmed.elapsed().as_millis() > STALE_MS.into() {
                self.withdraw();
            }
            return;
        }
        match tokio::time::timeout(2 * TICK, current.watch.has_drifted(engine, &current.index)).await {
            Ok(Ok(false)) => {
                current.confirmed = Instant::now();
                shared.gauge("hexmatrix_links_disagreement_ratio").set(current.watch.wrong_share());
            }
            Ok(Ok(true)) => self.drifted().await,
            // Its renewal is due, and the engine cannot give it.
            _ if self.learning.is_some() && !engine.is_up() => shared.mark_outdated(),
            _ => {}
        }
    }
}

/// Learns and checks, waiting out whatever the engine does meanwhile.
async fn learn_and_check(shared: Arc<Shared>, edition: Edition) -> Result<(Index, Verdict), String> {
    let Setup { profile, name: area_name, area, map, engine, key_prefix, .. } = &shared.setup;
    let (tiles, status) = (shared.tiles.clone(), shared.status.clone());
    let survey = Survey { engine: engine.clone(), tiles, key_prefix: key_prefix.clone(), edition, status };
    let wait = async |error: Error| {
        let step = format!("waiting: {error}");
        if shared.status.borrow().progress.step != step {
            tracing::warn!(profile, area = area_name, "learning links is held up: {error}");
        }
        survey.report(&step, 0, 0);
        while {
            sleep(RETRY_PAUSE).await;
            !engine.is_up()
        } {}
    };
    let index = loop {
        match learn(&survey, map, area.as_ref()).await {
            Ok(index) => break index,
            Err(Failure::Unfit(reason)) => return Err(reason),
            Err(Failure::Engine(error)) => wait(error).await,
        }
    };
    loop {
        survey.report("check", 0, 1);
        match check::before_use(engine, &index).await {
            Ok(verdict) => return Ok((index, verdict)),
            Err(error) => wait(error).await,
        }
    }
}
