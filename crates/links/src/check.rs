//! Compares an index with its engine: thoroughly before it serves, and on a small sample while it does.

use std::collections::VecDeque;

use hexmatrix_engine::{Engine, Error};
use hexmatrix_key::{Leg, Point};
use hexmatrix_roads::Snapped;

use crate::survey::background;
use crate::{Fixes, Index};

const DISTRICT_M: f64 = 1200.0;
/// The running sample judges by this many of its latest rounds.
const WINDOW: usize = 20;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub wrong: u32,
    pub all: u32,
}

impl Tally {
    pub fn wrong_share(self) -> f32 {
        self.wrong as f32 / self.all.max(1) as f32
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |sum, one| Self { wrong: sum.wrong + one.wrong, all: sum.all + one.all })
    }
}

impl From<bool> for Tally {
    fn from(is_right: bool) -> Self {
        Self { wrong: u32::from(!is_right), all: 1 }
    }
}

/// Asks again for some runs of legs. An engine whose data is unchanged repeats them exactly.
pub async fn legs(engine: &Engine, index: &Index, runs: usize) -> Result<Tally, Error> {
    let runs = fastrand::choose_multiple(&index.witnesses, runs);
    let stops: Vec<Point> = runs.iter().flat_map(|run| run.stops.iter().copied()).collect();
    let mut now = engine.legs(&stops, background()).await?.into_iter();
    let same = |then: Option<Leg>, now: Option<Leg>| match then.zip(now) {
        Some((then, now)) => now.cost().is_close_to(then.cost(), 0.02, 0.3),
        None => then.is_none() && now.is_none(),
    };
    let compare = |run: &&crate::survey::Run| {
        let tally: Tally = run.legs.iter().zip(now.by_ref()).map(|(&then, now)| same(then, now).into()).sum();
        // The leg from this run to the next.
        now.next();
        tally
    };
    Ok(runs.iter().map(compare).sum())
}

/// Compares a table of `side` by `side` random points, near each other or anywhere.
pub async fn pairs(engine: &Engine, index: &Index, side: usize, nearby: bool) -> Result<Tally, Error> {
    let router = &index.local.router;
    let mut fixes = Fixes::new(router, fastrand::u64(..), |piece| !index.border.pieces[piece as usize]);
    let points = if nearby { fixes.in_a_district(2 * side, DISTRICT_M) } else { fixes.anywhere(2 * side) };
    let located = points.iter().zip(router.snap(&points, index.local.snap_limit_m));
    let (points, snapped): (Vec<Point>, Vec<Snapped>) = located.filter_map(|(&point, at)| Some((point, at?))).unzip();
    let side = points.len() / 2;
    if side == 0 {
        return Ok(Tally::default());
    }
    let truth = engine.table(&points[..side], &points[side..], background()).await?.table;
    let ours = router.table(&snapped[..side], &snapped[side..]);
    let cells = (0..side).flat_map(|row| (0..ours.width).map(move |column| (row, column)));
    // Links say "no route" only where the engine has agreed.
    let answered = cells.filter(|&(row, column)| ours.get(row, column).is_route());
    Ok(answered.map(|(row, column)| ours.get(row, column).is_close_to(truth.get(row, column), 0.05, 15.0).into()).sum())
}

pub enum Verdict {
    Sound(Tally),
    /// The engine's answers changed while they were being learnt, or since.
    Outdated,
    Disagrees(Tally),
}

pub async fn before_use(engine: &Engine, index: &Index) -> Result<Verdict, Error> {
    if legs(engine, index, 50).await?.wrong_share() > 0.02 {
        return Ok(Verdict::Outdated);
    }
    let mut tallies = Vec::new();
    for round in 0..16 {
        tallies.push(pairs(engine, index, 25, round % 2 == 0).await?);
    }
    let tally: Tally = tallies.into_iter().sum();
    let agrees = tally.all > 0 && 1.0 - tally.wrong_share() >= engine.least_agreement();
    Ok(if agrees { Verdict::Sound(tally) } else { Verdict::Disagrees(tally) })
}

/// The latest rounds of the running sample.
#[derive(Default)]
pub struct Watch {
    legs: VecDeque<Tally>,
    pairs: VecDeque<Tally>,
    rounds: usize,
}

impl Watch {
    /// Takes one more sample, and says whether the engine has drifted from the index.
    pub async fn has_drifted(&mut self, engine: &Engine, index: &Index) -> Result<bool, Error> {
        let remember = |window: &mut VecDeque<Tally>, tally: Tally| {
            window.push_front(tally);
            window.truncate(WINDOW);
        };
        self.rounds += 1;
        match self.rounds % 6 {
            2 | 5 => remember(&mut self.pairs, pairs(engine, index, 6, self.rounds.is_multiple_of(2)).await?),
            _ => remember(&mut self.legs, legs(engine, index, 3).await?),
        }
        // A few points that disagree are normal, and one of them spoils a sixth of its table.
        let pairs_drifted = self.pairs.len() == WINDOW && 1.0 - self.wrong_share() < engine.least_agreement() - 0.05;
        Ok(self.legs.iter().copied().sum::<Tally>().wrong >= 2 || pairs_drifted)
    }

    pub fn wrong_share(&self) -> f32 {
        self.pairs.iter().copied().sum::<Tally>().wrong_share()
    }
}
