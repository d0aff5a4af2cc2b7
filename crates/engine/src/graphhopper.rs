//! The open-source GraphHopper server. It has no matrix, so everything is made of routes between two points: at a
//! via point it honours a heading only on arrival.

use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use hexmatrix_key::{Leg, Point, Position, Route, Snap};
use hexmatrix_upstream::{Priority, Reply, Request, Upstream};
use serde::Deserialize;

use crate::adapter::{Adapter, Capabilities, Refusal, VersionProbe, cell, each, indexes, json, leg};
use crate::{Ask, Error, Matrix};

/// A heading is tested by a trip of this length along it.
const STEP_M: f64 = 1.5;

pub struct GraphHopper {
    upstream: Arc<Upstream>,
    profile: String,
}

#[derive(Deserialize)]
struct Info {
    version: String,
    profiles: Vec<Named>,
    #[serde(default)]
    import_date: String,
    #[serde(default)]
    data_date: String,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Paths {
    paths: Vec<Path>,
}

#[derive(Deserialize)]
struct Path {
    weight: f32,
    #[serde(rename = "time")]
    time_ms: f32,
    distance: f32,
    #[serde(default)]
    points: Line,
    snapped_waypoints: Line,
}

#[derive(Default, Deserialize)]
struct Line {
    /// Longitude, then latitude.
    coordinates: Vec<[f64; 2]>,
}

#[derive(Deserialize)]
struct Failure {
    hints: Vec<Hint>,
}

#[derive(Deserialize)]
struct Hint {
    /// The name of a Java exception.
    details: String,
}

struct Trip {
    leg: Leg,
    ends: [Position; 2],
    line: Vec<Position>,
}

impl Trip {
    fn of(path: &Path) -> Option<Self> {
        let positions = |line: &Line| -> Option<Vec<Position>> {
            line.coordinates.iter().map(|&[lon, lat]| Position::new(lat, lon).ok()).collect()
        };
        let ends: [Position; 2] = positions(&path.snapped_waypoints)?.try_into().ok()?;
        let line = Some(positions(&path.points)?).filter(|line| line.len() > 1).unwrap_or(ends.into());
        Some(Self { leg: leg(path.weight, path.time_ms / 1000.0, path.distance)?, ends, line })
    }
}

impl GraphHopper {
    pub fn new(upstream: Arc<Upstream>, profile: &str) -> Self {
        Self { upstream, profile: profile.into() }
    }

    pub fn version_probe(profile: &str) -> VersionProbe {
        let profile = profile.to_owned();
        let read = move |reply: Reply| {
            let Info { version, profiles, import_date, data_date } = json(&reply)?;
            if profiles.iter().all(|known| known.name != profile) {
                return Err(format!("it has no profile {profile:?}; name one of its own as in URL#car"));
            }
            Ok(format!("{profile} {version} {import_date} {data_date}"))
        };
        VersionProbe { request: Request::get("/info".into(), Priority::Urgent), read: Box::new(read) }
    }

    async fn trip(&self, ends: [Point; 2], with_line: bool, ask: Ask) -> Result<Trip, Refusal> {
        let mut target =
            format!("/route?profile={}&instructions=false&points_encoded=false&calc_points={with_line}", self.profile);
        for Point { position, .. } in ends {
            _ = write!(target, "&point={:.6},{:.6}", position.lat(), position.lon());
        }
        if ends.iter().any(|end| end.heading.is_some()) {
            target += "&ch.disable=true";
            for end in ends {
                _ = write!(target, "&heading={}", end.heading.map_or(f32::NAN, |heading| heading.degrees().into()));
            }
        }
        let interpret = |reply: Reply| {
            if reply.status == 200 {
                let trip = json::<Paths>(&reply)?.paths.first().and_then(Trip::of);
                return trip.map(Ok).ok_or_else(|| "it does not fit the request".into());
            }
            let Failure { hints } = json(&reply)?;
            Ok(Err(match hints.first().and_then(|hint| hint.details.rsplit('.').next()).unwrap_or_default() {
                "PointNotFoundException" | "PointOutOfBoundsException" => Refusal::NoRoad,
                "ConnectionNotFoundException" => Refusal::NoRoute,
                "PointDistanceExceededException" | "MaximumNodesExceededException" => Refusal::Error(Error::Unsupported(
                    "the GraphHopper behind --engine refuses a trip this long: see its routing.max_visited_nodes and \
                     routing.non_ch.max_waypoint_distance"
                        .into(),
                )),
                name => return Err(format!("GraphHopper's error was {:?}", name.get(..40).unwrap_or(name))),
            }))
        };
        self.upstream.call(&Request::get(target, ask.priority), interpret).await?
    }

    /// GraphHopper silently drops a heading that fits no road. Where it fits, a short step that way is a short trip.
    async fn snap_one(&self, point: Point, ask: Ask) -> Result<Option<Snap>, Refusal> {
        let Trip { leg, ends: [start, end], .. } = match self.trip([point, ahead(point, STEP_M)], false, ask).await {
            Err(Refusal::NoRoad | Refusal::NoRoute) => return Ok(None),
            trip => trip?,
        };
        let fits = point.heading.is_none_or(|heading| {
            let is_along =
                heading.angle_to(start.bearing_to(end).rem_euclid(360.0) as u16) <= heading.tolerance().into();
            start != end && is_along && f64::from(leg.distance_m) < 4.0 * STEP_M
        });
        Ok(fits.then(|| Snap::of(point, start)))
    }
}

/// A point without a heading stays where it is.
fn ahead(point: Point, metres: f64) -> Point {
    let Some(heading) = point.heading else { return point };
    let (east, north) = f64::from(heading.degrees()).to_radians().sin_cos();
    Point { position: point.position.moved(metres * north, metres * east), ..point }
}

#[async_trait]
impl Adapter for GraphHopper {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            name: "graphhopper",
            avoids: false,
            departs: false,
            least_agreement: 0.9,
            on_road_tolerance: 45.0,
            turn_memory_m: 0.0,
            table_cells: 100,
            points: 101,
            route_stops: 2,
        }
    }

    async fn table(&self, origins: &[Point], destinations: &[Point], ask: Ask) -> Result<Matrix, Refusal> {
        let snaps = self.snap(&[origins, destinations].concat(), ask).await?;
        let (mut matrix, cells) = Matrix::of_snaps(snaps, origins.len());
        let route = async |(row, column): (usize, usize)| {
            cell(self.trip([origins[row], destinations[column]], false, ask).await.map(|trip| trip.leg))
        };
        let costs = each(indexes(&cells).map(route).collect()).await?;
        indexes(&cells).zip(costs).for_each(|((row, column), cost)| matrix.table.set(row, column, cost));
        Ok(matrix)
    }

    async fn snap(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Snap>>, Refusal> {
        each(points.iter().map(|&point| self.snap_one(point, ask)).collect()).await
    }

    async fn legs(&self, stops: &[Point], ask: Ask) -> Result<Vec<Leg>, Refusal> {
        let mut legs = Vec::new();
        for (&from, &to) in stops.iter().zip(&stops[1..]) {
            // It would take turning round on one spot for no trip at all.
            let to = if from.position == to.position && from != to { ahead(to, 1.0) } else { to };
            legs.push(self.trip([from, to], false, ask).await?.leg);
        }
        Ok(legs)
    }

    async fn route(&self, from: Point, to: Point, ask: Ask) -> Result<Route, Refusal> {
        self.trip([from, to], true, ask).await.map(|trip| Route { cost: trip.leg.cost(), line: trip.line })
    }
}
