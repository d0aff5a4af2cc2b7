//! From a map and an engine to an index.

use std::sync::Arc;

use hexmatrix_engine::{Engine, Error, Local, blocking, on_pool};
use hexmatrix_key::{Leg, Point};
use hexmatrix_roads::{Area, Costs, Link, Place, RoadMap, Router, Snapping, Start};
use rustc_hash::FxHashMap;

use crate::places::Places;
use crate::survey::{Run, Survey};
use crate::voids::Voids;
use crate::{Index, bans, border, dead_ends};

/// A place's pace is measured from this far along it to its middle, if that is long enough to time.
const EARLY_SHARE: f32 = 0.1;
const SHORTEST_TIMED_M: f32 = 3.0;
/// For places too short to time, where it hardly matters.
const TOWN_PACE: Leg = Leg { weight: 0.12, duration_s: 0.12, distance_m: 1.0 };

pub enum Failure {
    /// Worth trying again.
    Engine(Error),
    /// The map does not fit the engine.
    Unfit(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Engine(error)
    }
}

pub async fn learn(survey: &Survey, map: &RoadMap, area: Option<&Area>) -> Result<Index, Failure> {
    let places = Places::find(survey, map, area).await?;
    let border = border::find(survey, &places).await?;
    if places.usable().all(|place| border.pieces[place.piece() as usize]) {
        return Err(Failure::Unfit("the engine's roads are not those of the map".into()));
    }
    let (mut costs, witnesses) = costs(survey, &places).await?;
    bans::add(survey, &places, &mut costs).await?;
    let (mut router, mut costs) = build(survey, &places, costs).await?;
    let ways_around = border::ways_around(survey, &places, &border.pieces, &costs.links, &router).await?;
    if !ways_around.is_empty() {
        drop(router);
        costs.links.extend(ways_around);
        (router, costs) = build(survey, &places, costs).await?;
    }
    let dead_ends = dead_ends::find(survey, &places, &border, &costs).await?;
    let voids = Voids::find(survey, &places).await?;
    Ok(Index {
        local: Local { router: Arc::new(router), snap_limit_m: survey.engine.snap_limit_m() },
        border,
        dead_ends,
        voids,
        witnesses,
    })
}

async fn build(survey: &Survey, places: &Places<'_>, costs: Costs) -> Result<(Router, Costs), Failure> {
    survey.report("index", 0, 1);
    let lines = places.network.lines().clone();
    let built = on_pool(move || Router::build(lines, &costs).map(|router| (router, costs))).await;
    built.map_err(|error| Failure::Unfit(error.to_string()))
}

/// What to ask: every link, and the way from early in each place to its middle.
///
/// One link into each place is asked in two legs, by way of its early point, so the pace costs one more leg.
#[derive(Default)]
struct Plan {
    trips: Vec<(Point, Point)>,
    /// Each link's first trip, and whether it is split.
    links: Vec<(Place, Place, usize, bool)>,
    /// The trip that times a place, and its length.
    paces: FxHashMap<Place, (usize, f32)>,
}

fn plan(engine: &Engine, places: &Places) -> Plan {
    let (lines, mut plan) = (places.network.lines(), Plan::default());
    for from in places.usable() {
        for to in places.successors(from) {
            let (start, end, trip) = (places.middles[from.index()], places.middles[to.index()], plan.trips.len());
            let early = (to != from.reversed() && !plan.paces.contains_key(&to))
                .then(|| early_point(engine, lines, to))
                .flatten();
            plan.links.push((from, to, trip, early.is_some()));
            match early {
                Some((early, metres)) => {
                    plan.trips.extend([(start, early), (early, end)]);
                    plan.paces.insert(to, (trip + 1, metres));
                }
                None => plan.trips.push((start, end)),
            }
        }
    }
    for place in places.usable() {
        if !plan.paces.contains_key(&place)
            && let Some((early, metres)) = early_point(engine, lines, place)
        {
            plan.paces.insert(place, (plan.trips.len(), metres));
            plan.trips.push((early, places.middles[place.index()]));
        }
    }
    plan
}

fn early_point(engine: &Engine, lines: &hexmatrix_roads::Lines, place: Place) -> Option<(Point, f32)> {
    let (early, along_m) = lines.point_on(place, EARLY_SHARE);
    Some((engine.on_road(early), lines.middle(place).1 - along_m)).filter(|&(_, metres)| metres >= SHORTEST_TIMED_M)
}

async fn costs(survey: &Survey, places: &Places<'_>) -> Result<(Costs, Vec<Run>), Error> {
    let plan = blocking(true, || plan(&survey.engine, places));
    let (legs, witnesses) = survey.legs("links", &plan.trips).await?;
    let pace = |place: Place| {
        let &(trip, metres) = plan.paces.get(&place)?;
        let leg = legs[trip].filter(|leg| (leg.distance_m - metres).abs() < 1.0 + metres / 20.0)?;
        Some(Leg { weight: leg.weight / metres, duration_s: leg.duration_s.max(0.05) / metres, distance_m: 1.0 })
    };
    let (mut links, mut astray) = (Vec::with_capacity(plan.links.len()), Vec::new());
    for &(from, to, trip, is_split) in &plan.links {
        match (is_split, legs[trip]) {
            (false, leg) => links.extend(leg.map(|leg| Link { from, to, leg })),
            (true, Some(first)) if pace(to).is_some() => {
                links.extend(legs[trip + 1].map(|second| Link { from, to, leg: first + second }));
            }
            // The engine may have put the early point on another road.
            (true, _) => astray.push((from, to)),
        }
    }
    links.extend(direct_links(survey, "links", places, &astray).await?);
    let start = |place: Place| Start { pace: pace(place).unwrap_or(TOWN_PACE), off_surface: false };
    let starts = places.network.lines().places().map(|place| places.usable[place.index()].then(|| start(place)));
    Ok((Costs { starts: starts.collect(), links, bans: Vec::new(), snapping: Snapping::Nearest }, witnesses))
}

/// The links for those of `ends` that have a route, in order.
pub async fn direct_links(
    survey: &Survey,
    step: &str,
    places: &Places<'_>,
    ends: &[(Place, Place)],
) -> Result<Vec<Link>, Error> {
    let trips: Vec<_> =
        ends.iter().map(|(from, to)| (places.middles[from.index()], places.middles[to.index()])).collect();
    let (legs, _) = survey.legs(step, &trips).await?;
    Ok(ends.iter().zip(legs).filter_map(|(&(from, to), leg)| Some(Link { from, to, leg: leg? })).collect())
}
