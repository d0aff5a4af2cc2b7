//! Runs of three or more places that cost more than their links add up to: turn restrictions via ways, and two turns in
//! quick succession. The index bans such a run, and takes the engine's own trip between its ends instead.

use hexmatrix_engine::{Error, blocking};
use hexmatrix_roads::{Costs, Link, Place};
use rustc_hash::FxHashMap;

use crate::learn::direct_links;
use crate::places::Places;
use crate::survey::Survey;

/// A trip and the sum of its links differ by less than this weight through rounding alone.
const SAME_WEIGHT: f32 = 2.0;

pub async fn add(survey: &Survey, places: &Places<'_>, costs: &mut Costs) -> Result<(), Error> {
    let by_ends =
        |links: &[Link]| -> FxHashMap<_, _> { links.iter().map(|&link| ((link.from, link.to), link)).collect() };
    let (known, mut runs) = blocking(true, || {
        let tight = tight_turns(places, survey.engine.turn_memory_m());
        (by_ends(&costs.links), [places.network.long_bans(), tight].concat())
    });
    let along = |run: &[Place]| -> Option<f32> {
        run.windows(2).map(|pair| Some(known.get(&(pair[0], pair[1]))?.leg.weight)).sum()
    };
    runs.retain(|run| along(run).is_some());
    let ends = |run: &Vec<Place>| (run[0], run[run.len() - 1]);
    let direct = by_ends(&direct_links(survey, "restrictions", places, &Vec::from_iter(runs.iter().map(ends))).await?);
    runs.retain(|run| direct.get(&ends(run)).is_none_or(|link| Some(link.leg.weight - SAME_WEIGHT) > along(run)));
    costs.links.extend(runs.iter().filter_map(|run| direct.get(&ends(run))).filter(|link| link.from != link.to));
    costs.bans = runs;
    Ok(())
}

/// Every way onto and off a place that is shorter than `longest_m`, without turning back.
fn tight_turns(places: &Places, longest_m: f32) -> Vec<Vec<Place>> {
    let network = &places.network;
    let onward = |from: Place| network.successors(from).iter().copied().filter(move |&to| to != from.reversed());
    let short = places.usable().filter(|place| network.lines().length_m(place.piece()) < longest_m);
    let runs = short.flat_map(|middle| {
        let before = onward(middle.reversed()).map(Place::reversed);
        before.flat_map(move |first| onward(middle).map(move |last| vec![first, middle, last]))
    });
    runs.collect()
}
