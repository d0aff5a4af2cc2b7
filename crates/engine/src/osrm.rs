//! OSRM's HTTP API. It ignores the profile in the URL, so one server is one profile.

use std::fmt::Write;
use std::sync::Arc;

use async_trait::async_trait;
use hexmatrix_key::{Leg, Point, Position, Route, Snap, Table, polyline};
use hexmatrix_upstream::{Priority, Reply, Request, Upstream};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;

use crate::adapter::{Adapter, Capabilities, Refusal, VersionProbe, cost, json, leg};
use crate::{Ask, Error, Matrix};

/// The characters of a polyline that may not stand in a path.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b'?').add(b'[').add(b'\\').add(b']').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

pub struct Osrm(Arc<Upstream>);

type Rows = Vec<Vec<Option<f32>>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    code: String,
    data_version: String,
    durations: Rows,
    distances: Rows,
    sources: Vec<Waypoint>,
    destinations: Vec<Waypoint>,
    routes: Vec<OsrmRoute>,
}

#[derive(Deserialize)]
struct Waypoint {
    /// Longitude, then latitude.
    location: [f64; 2],
    distance: f32,
}

#[derive(Deserialize)]
struct OsrmRoute {
    #[serde(default)]
    geometry: String,
    legs: Vec<OsrmLeg>,
}

#[derive(Deserialize)]
struct OsrmLeg {
    weight: f32,
    duration: f32,
    distance: f32,
}

impl Osrm {
    pub fn new(upstream: Arc<Upstream>) -> Self {
        Self(upstream)
    }

    /// OSRM seldom reports a version. But it snaps points from the ends of the earth to the ends of its map, so the
    /// trips between them cross the map, and change with its roads, its profile and most changes of traffic.
    pub fn version_probe() -> VersionProbe {
        let points = [-80, 80].map(|lat| [-179, 0, 179].map(|lon| far_point(lat, lon))).concat();
        let read = |reply: Reply| match json(&reply)? {
            Body { code, data_version, durations, .. } if code == "Ok" && durations.len() == 6 => {
                Ok(format!("{data_version} {durations:?}"))
            }
            _ => Err("it does not answer as OSRM does".into()),
        };
        let target = target("table", &points, Ask::default()) + "&skip_waypoints=true";
        VersionProbe { request: Request::get(target, Priority::Urgent), read: Box::new(read) }
    }

    /// `read` gets a successful reply, and gives `None` if it does not fit the request.
    async fn call<T>(&self, target: String, ask: Ask, read: impl Fn(Body) -> Option<T>) -> Result<T, Refusal> {
        let interpret = |reply: Reply| {
            // From a proxy in front of OSRM.
            if matches!(reply.status, 413 | 414 | 431) {
                return Ok(Err(Refusal::TooLong));
            }
            let body: Body = json(&reply)?;
            Ok(Err(match body.code.as_str() {
                "Ok" => return read(body).map(Ok).ok_or_else(|| "it does not fit the request".into()),
                "TooBig" => Refusal::TooBig,
                "NoSegment" => Refusal::NoRoad,
                "NoRoute" => Refusal::NoRoute,
                "InvalidValue" if ask.options.avoid.classes().next().is_some() => Refusal::Error(Error::Unsupported(
                    "the OSRM behind --engine cannot avoid these roads: its profile must list them, in this \
                     combination, as excludable"
                        .into(),
                )),
                code => return Err(format!("OSRM's code was {:?}", code.get(..30).unwrap_or(code))),
            }))
        };
        self.0.call(&Request::get(target, ask.priority), interpret).await?
    }
}

fn far_point(lat: i32, lon: i32) -> Point {
    Position::from_e6(lat * 1_000_000, lon * 1_000_000).into()
}

/// A polyline is a third as long as plain coordinates, so three times the points fit in a URL.
fn target(service: &str, points: &[Point], ask: Ask) -> String {
    let line = polyline::encode(points.iter().map(|point| point.position), 6);
    let mut target =
        format!("/{service}/v1/driving/polyline6({})?generate_hints=false", utf8_percent_encode(&line, ESCAPED));
    if points.iter().any(|point| point.heading.is_some()) {
        for (number, point) in points.iter().enumerate() {
            target += if number == 0 { "&bearings=" } else { ";" };
            point.heading.inspect(|heading| _ = write!(target, "{},{}", heading.degrees(), heading.tolerance()));
        }
    }
    for (number, class) in ask.options.avoid.classes().enumerate() {
        target += if number == 0 { "&exclude=" } else { "," };
        target += class;
    }
    target
}

fn snaps(waypoints: &[Waypoint], count: usize) -> Option<Vec<Option<Snap>>> {
    let snap = |&Waypoint { location: [lon, lat], distance }: &Waypoint| {
        Some(Some(Snap { position: Position::new(lat, lon).ok()?, distance_m: distance, heading_ignored: false }))
    };
    waypoints.iter().map(snap).collect::<Option<Vec<_>>>().filter(|snaps| snaps.len() == count)
}

fn legs(body: &Body, count: usize) -> Option<Vec<Leg>> {
    let leg = |own: &OsrmLeg| leg(own.weight, own.duration, own.distance);
    body.routes.first().filter(|route| route.legs.len() == count)?.legs.iter().map(leg).collect()
}

#[async_trait]
impl Adapter for Osrm {
    fn capabilities(&self) -> Capabilities {
        // At under 18 bytes a point, the URL stays within the 65,534 bytes that our HTTP client allows.
        Capabilities {
            name: "osrm",
            avoids: true,
            departs: false,
            least_agreement: 0.96,
            on_road_tolerance: 20.0,
            turn_memory_m: 0.0,
            table_cells: 4_000_000,
            points: 2048,
            route_stops: 500,
        }
    }

    async fn table(&self, origins: &[Point], destinations: &[Point], ask: Ask) -> Result<Matrix, Refusal> {
        let (height, width) = (origins.len(), destinations.len());
        let mut target = target("table", &[origins, destinations].concat(), ask) + "&annotations=duration,distance";
        for index in 0..height + width {
            let before =
                [(0, "&sources="), (height, "&destinations=")].iter().find(|at| at.0 == index).map_or(";", |at| at.1);
            _ = write!(target, "{before}{index}");
        }
        let read = |body: Body| {
            let fits = |rows: &Rows| rows.len() == height && rows.iter().all(|row| row.len() == width);
            (fits(&body.durations) && fits(&body.distances)).then_some(())?;
            let cells = body.durations.iter().flatten().zip(body.distances.iter().flatten());
            let costs = cells.map(|(&duration, &distance)| cost(duration, distance));
            let (durations_s, distances_m) = costs.map(|cost| (cost.duration_s, cost.distance_m)).unzip();
            let table = Table { width, durations_s, distances_m };
            Some(Matrix {
                table,
                origins: snaps(&body.sources, height)?,
                destinations: snaps(&body.destinations, width)?,
            })
        };
        self.call(target, ask, read).await
    }

    /// A table snaps many points in one call. OSRM uses a stray fragment of road only if all the points of a call are
    /// on it, so two from the ends of the map come along: each point is then snapped as in any ordinary table.
    async fn snap(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Snap>>, Refusal> {
        let all = [points, &[far_point(-80, 0), far_point(80, 0)]].concat();
        let read = |body: Body| Some(snaps(&body.destinations, all.len())?[..points.len()].to_vec());
        self.call(target("table", &all, ask) + "&sources=0", ask, read).await
    }

    async fn legs(&self, stops: &[Point], ask: Ask) -> Result<Vec<Leg>, Refusal> {
        let target = target("route", stops, ask) + "&overview=false&skip_waypoints=true";
        self.call(target, ask, |body| legs(&body, stops.len() - 1)).await
    }

    async fn route(&self, from: Point, to: Point, ask: Ask) -> Result<Route, Refusal> {
        let target = target("route", &[from, to], ask) + "&overview=full&geometries=polyline6&skip_waypoints=true";
        let read = |body: Body| {
            let cost = legs(&body, 1)?[0].cost();
            Some(Route { cost, line: polyline::decode(&body.routes[0].geometry, 6).filter(|line| line.len() > 1)? })
        };
        self.call(target, ask, read).await
    }
}
