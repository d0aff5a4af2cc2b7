//! Asks the engine in tiles, one per hexagon, through the cache.
//!
//! A tile's key is a hash of its question, so replicas with the same map ask each question once between them, and
//! learning resumes wherever it stopped. Its edition is in the value, so a renewal overwrites it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use hexmatrix_cache::{Lifetime, Shelf};
use hexmatrix_engine::{Ask, Engine, Error, Priority};
use hexmatrix_key::{Cost, Leg, Point, Resolution, Snap, Spot};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use xxhash_rust::xxh3::xxh3_128;

use crate::{AreaStatus, Progress, trails};

const TILE: Resolution = Resolution::Eight;
const KEPT: Lifetime = Lifetime::Final(Duration::from_secs(7 * 24 * 3600));
/// Short calls, so that a caller never waits long behind one.
const POINTS_PER_CALL: usize = 500;
const WITNESS_RUNS: usize = 2000;
const LEGS_PER_RUN: usize = 8;

pub fn background() -> Ask {
    Ask { priority: Priority::Background, ..Ask::default() }
}

/// Which state of the engine a tile was learnt from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edition {
    pub engine: u64,
    /// When the renewal began, in milliseconds. It is odd if the engine's answers were known to have changed.
    pub round: u64,
}

#[derive(Serialize)]
enum Question {
    Snaps(Vec<Point>),
    Legs(Vec<Point>),
    Costs(Vec<Point>, Vec<Point>),
}

/// Only the list that answers its question is filled.
#[derive(Serialize, Deserialize)]
pub struct Tile {
    edition: Edition,
    snaps: Vec<Option<Snap>>,
    legs: Vec<Option<Leg>>,
    costs: Vec<Cost>,
}

/// Consecutive stops, and the legs between them.
pub struct Run {
    pub stops: Vec<Point>,
    pub legs: Vec<Option<Leg>>,
}

pub struct Survey {
    pub engine: Arc<Engine>,
    pub tiles: Shelf<Arc<Tile>, Error>,
    pub key_prefix: String,
    pub edition: Edition,
    pub status: watch::Sender<AreaStatus>,
}

impl Survey {
    pub fn report(&self, step: &str, done: usize, total: usize) {
        let progress = Progress { step: step.into(), done: done as u64, total: total as u64 };
        self.status.send_modify(|status| status.progress = progress);
    }

    pub async fn snaps(&self, step: &str, points: &[Point]) -> Result<Vec<Option<Snap>>, Error> {
        let hexagons = by_hexagon(points.iter().copied());
        let groups: Vec<&[usize]> = hexagons.iter().flat_map(|group| group.chunks(POINTS_PER_CALL)).collect();
        let questions = groups.iter().map(|group| Question::Snaps(group.iter().map(|&at| points[at]).collect()));
        let (tiles, mut snaps) = (self.ask(step, questions.collect()).await?, vec![None; points.len()]);
        for (group, (_, tile)) in groups.iter().zip(tiles) {
            group.iter().zip(&tile.snaps).for_each(|(&at, &snap)| snaps[at] = snap);
        }
        Ok(snaps)
    }

    /// Each trip's leg, and a sample of all the legs that were asked.
    pub async fn legs(&self, step: &str, trips: &[(Point, Point)]) -> Result<(Vec<Option<Leg>>, Vec<Run>), Error> {
        let groups = by_hexagon(trips.iter().map(|&(_, to)| to));
        let tour = |group: &Vec<usize>| {
            let (stops, leg_of) = trails::tour(&group.iter().map(|&trip| trips[trip]).collect::<Vec<_>>());
            (Question::Legs(stops), leg_of)
        };
        let (questions, leg_numbers): (_, Vec<_>) =
            hexmatrix_engine::blocking(true, || groups.iter().map(tour).unzip());
        let (mut legs, mut runs) = (vec![None; trips.len()], Vec::new());
        let spacing = (trips.len() / WITNESS_RUNS).max(LEGS_PER_RUN);
        for ((group, leg_of), (question, tile)) in groups.iter().zip(leg_numbers).zip(self.ask(step, questions).await?)
        {
            group.iter().zip(leg_of).for_each(|(&trip, leg)| legs[trip] = tile.legs[leg]);
            let Question::Legs(stops) = &*question else { continue };
            runs.extend((0..tile.legs.len()).step_by(spacing).map(|first| {
                let last = tile.legs.len().min(first + LEGS_PER_RUN);
                Run { stops: stops[first..=last].to_vec(), legs: tile.legs[first..last].to_vec() }
            }));
        }
        Ok((legs, runs))
    }

    /// Row by row.
    pub async fn costs(&self, step: &str, origins: &[Point], destinations: &[Point]) -> Result<Vec<Cost>, Error> {
        let bands = origins
            .chunks(100)
            .filter(|_| !destinations.is_empty())
            .map(|band| Question::Costs(band.to_vec(), destinations.to_vec()));
        Ok(self.ask(step, bands.collect()).await?.iter().flat_map(|(_, tile)| tile.costs.iter().copied()).collect())
    }

    async fn ask(&self, step: &str, questions: Vec<Question>) -> Result<Vec<(Arc<Question>, Arc<Tile>)>, Error> {
        let key = |question: &Question| {
            let (Question::Snaps(points) | Question::Legs(points) | Question::Costs(points, _)) = question;
            let hash = xxh3_128(&postcard::to_stdvec(question).expect("points are plain data"));
            format!("{}:{:x}:{hash:032x}", self.key_prefix, Spot::of(points[0], TILE).hexagon())
        };
        let keys = questions.iter().map(key).collect();
        let questions: Arc<Vec<_>> = Arc::new(questions.into_iter().map(Arc::new).collect());
        let (engine, edition, asked) = (self.engine.clone(), self.edition, questions.clone());
        let is_current =
            move |_, tile: &Arc<Tile>| tile.edition.engine == edition.engine && tile.edition.round >= edition.round;
        let load = move |number: usize| answer(engine.clone(), asked[number].clone(), edition);
        let mut found = std::pin::pin!(self.tiles.read_through(keys, 2, is_current, load));
        let mut tiles = BTreeMap::new();
        self.report(step, 0, questions.len());
        while let Some((number, tile)) = found.next().await {
            tiles.insert(number, tile?.value);
            self.report(step, tiles.len(), questions.len());
        }
        Ok(questions.iter().cloned().zip(tiles.into_values()).collect())
    }
}

async fn answer(
    engine: Arc<Engine>,
    question: Arc<Question>,
    edition: Edition,
) -> Result<(Arc<Tile>, Lifetime), Error> {
    let mut tile = Tile { edition, snaps: Vec::new(), legs: Vec::new(), costs: Vec::new() };
    match &*question {
        Question::Snaps(points) => tile.snaps = engine.raw_snaps(points, background()).await?,
        Question::Legs(stops) => tile.legs = engine.legs(stops, background()).await?,
        Question::Costs(origins, destinations) => {
            let table = engine.table(origins, destinations, background()).await?.table;
            let cells = table.durations_s.into_iter().zip(table.distances_m);
            tile.costs = cells.map(|(duration_s, distance_m)| Cost { duration_s, distance_m }).collect();
        }
    }
    metrics::counter!("hexmatrix_link_tiles_learnt_total").increment(1);
    Ok((Arc::new(tile), KEPT))
}

/// The points' numbers, in a fixed order.
fn by_hexagon(points: impl Iterator<Item = Point> + Send) -> Vec<Vec<usize>> {
    hexmatrix_engine::blocking(true, || {
        let mut groups: BTreeMap<u64, Vec<usize>> = BTreeMap::new();
        points.enumerate().for_each(|(at, point)| groups.entry(Spot::of(point, TILE).hexagon()).or_default().push(at));
        groups.into_values().collect()
    })
}
