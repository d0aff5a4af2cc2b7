//! What the engine makes of the places that links cannot leave, or cannot reach: mostly one-way roads that an extract
//! has cut short.
//!
//! A few points of every large matrix lie on those, and their rows would cost the engine more than all the rest costs
//! us. So it is asked once, for each such part, about a trip to or from the mainland.

use std::collections::BTreeMap;

use hexmatrix_engine::{Error, blocking};
use hexmatrix_key::Point;
use hexmatrix_roads::{Costs, Part, Place, Reach, Role};

use crate::border::Border;
use crate::places::Places;
use crate::survey::{Survey, background};

/// Parts are asked together, with a spot of the mainland near them, in squares of about 14 km.
const SQUARE_SHIFT: u32 = 17;

/// How a place is joined to the mainland, for trips that start there or for those that end there.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Links know a way, or else the engine may.
    Open,
    /// The engine has no way either.
    DeadEnd,
    /// The engine moves points from there to another road. Which one depends on the point.
    Diverted,
}

/// By role and place.
pub type DeadEnds = [Vec<Access>; 2];

pub async fn find(survey: &Survey, places: &Places<'_>, border: &Border, costs: &Costs) -> Result<DeadEnds, Error> {
    let mut dead_ends = [(); 2].map(|()| vec![Access::Open; costs.starts.len()]);
    let (reach, lines) = (blocking(true, || Reach::of(costs)), places.network.lines());
    // The middle of a long place is the least likely to be taken for another road.
    let stand_in = |part: &Part| -> Option<Point> {
        let inner = part.iter().filter(|place| !border.pieces[place.piece() as usize]);
        let longest: &Place = inner.max_by_key(|place| (lines.length_m(place.piece()).to_bits(), place.0))?;
        Some(places.middles[longest.index()])
    };
    let Some(anywhere) = stand_in(&reach.mainland) else { return Ok(dead_ends) };
    let mainland = by_square(reach.mainland.iter().map(|&place| (places.middles[place.index()], place)));
    for role in [Role::Origin, Role::Destination] {
        let parts = reach.cut_off[role as usize].iter().filter_map(|part| stand_in(part).map(|at| (at, (part, at))));
        for (square, parts) in by_square(parts) {
            let (parts, points): (Vec<&Part>, Vec<Point>) = parts.into_iter().unzip();
            let near = mainland.get(&square).and_then(stand_in).unwrap_or(anywhere);
            for (part, access) in parts.into_iter().zip(judge(survey, role, &points, near).await?) {
                part.iter().for_each(|place| dead_ends[role as usize][place.index()] = access);
            }
        }
    }
    Ok(dead_ends)
}

async fn judge(survey: &Survey, role: Role, points: &[Point], mainland: Point) -> Result<Vec<Access>, Error> {
    let diversions = survey.engine.diversions(points, background()).await?;
    let staying = Vec::from_iter(points.iter().zip(&diversions).filter(|(_, to)| to.is_none()).map(|(&at, _)| at));
    let [from, to] = if role == Role::Origin { [&staying[..], &[mainland]] } else { [&[mainland], &staying[..]] };
    let mut trips = match survey.costs("dead ends", from, to).await {
        // The engine refuses trips as long as that to a far island.
        Err(Error::Unsupported(_)) => Vec::new().into_iter(),
        trips => trips?.into_iter(),
    };
    let access = |diversion: Option<Point>| match diversion {
        Some(_) => Access::Diverted,
        None if trips.next().is_some_and(|trip| !trip.is_route()) => Access::DeadEnd,
        None => Access::Open,
    };
    Ok(diversions.into_iter().map(access).collect())
}

fn by_square<T>(items: impl Iterator<Item = (Point, T)>) -> BTreeMap<[i32; 2], Vec<T>> {
    let mut squares = BTreeMap::<_, Vec<T>>::new();
    for (Point { position, .. }, item) in items {
        squares
            .entry([position.lat_e6(), position.lon_e6()].map(|units| units >> SQUARE_SHIFT))
            .or_default()
            .push(item);
    }
    squares
}
