//! Valhalla's requests and replies.

use hexmatrix_key::{Point, Position, Snap};
use hexmatrix_upstream::Request;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::Valhalla;
use crate::adapter::{self, Refusal};
use crate::{Ask, Error};

/// The highest `--snap-limit`.
const SEARCH_CUTOFF_M: u32 = 10_000;
const EXCLUSIONS_IGNORED: u32 = 208;

/// One of `/locate`'s answers.
#[derive(Deserialize)]
pub struct Located {
    edges: Option<Vec<Edge>>,
    /// The nearest roads, if none of them fits the heading.
    filtered_edges: Option<Vec<Edge>>,
}

#[derive(Deserialize)]
struct Edge {
    correlated_lat: f64,
    correlated_lon: f64,
    /// In verbose replies: how many nodes it leads to and is reached from, counted up to the server's minimum.
    #[serde(default)]
    outbound_reach: u32,
    #[serde(default)]
    inbound_reach: u32,
}

impl Edge {
    fn reach(&self) -> u32 {
        self.outbound_reach.min(self.inbound_reach)
    }
}

impl Located {
    pub fn fitting(&self, point: Point) -> Option<Snap> {
        nearest(self.edges.iter().flatten(), point)
    }

    /// Beside a nearest road that is cut off, Valhalla lists the nearest that is not, and its searches try both. If that
    /// one does not fit the heading, a route's second pass takes it all the same.
    pub fn diversion(&self, point: Point) -> Option<Point> {
        let own_reach = self.edges.iter().flatten().map(Edge::reach).min()?;
        let best_reach = self.edges.iter().chain(&self.filtered_edges).flatten().map(Edge::reach).max()?;
        let sound = |edges: &Option<Vec<Edge>>| {
            let sound = edges.iter().flatten().filter(|edge| edge.reach() == best_reach && best_reach > own_reach);
            Some(nearest(sound, point)?.position)
        };
        sound(&self.edges).map(|position| Point { position, ..point }).or(sound(&self.filtered_edges).map(Point::from))
    }

    pub fn unfitting(&self, point: Point) -> Option<Snap> {
        nearest(self.filtered_edges.iter().flatten(), point)
    }
}

fn nearest<'a>(edges: impl Iterator<Item = &'a Edge>, point: Point) -> Option<Snap> {
    let positions = edges.filter_map(|edge| Position::new(edge.correlated_lat, edge.correlated_lon).ok());
    positions.map(|position| Snap::of(point, position)).min_by(|a, b| a.distance_m.total_cmp(&b.distance_m))
}

#[derive(Deserialize)]
pub struct MatrixReply {
    pub sources_to_targets: Vec<Vec<Cell>>,
    #[serde(default)]
    pub warnings: Warnings,
}

#[derive(Deserialize)]
pub struct Cell {
    pub time: Option<f32>,
    #[serde(rename = "distance")]
    pub distance_km: Option<f32>,
    #[serde(rename = "date_time")]
    pub arrival: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct RouteReply {
    pub trip: Trip,
}

#[derive(Deserialize)]
pub struct Trip {
    pub locations: Vec<Stop>,
    pub legs: Vec<TripLeg>,
    #[serde(default)]
    pub warnings: Warnings,
}

#[derive(Deserialize)]
pub struct Stop {
    pub date_time: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub struct TripLeg {
    pub summary: Summary,
    pub shape: String,
}

#[derive(Deserialize)]
pub struct Summary {
    pub time: f32,
    #[serde(rename = "length")]
    pub length_km: f32,
    pub cost: f32,
}

#[derive(Default, Deserialize)]
pub struct Warnings(Vec<Warning>);

#[derive(Deserialize)]
struct Warning {
    code: u32,
}

impl Warnings {
    /// Valhalla answers without the options that it is not set up for. It warns of exclusions; that it dropped a
    /// departure time shows only in its giving no time of arrival.
    pub fn check_options(&self, ask: Ask, has_arrivals: bool) -> Result<(), Refusal> {
        if self.0.iter().any(|warning| warning.code == EXCLUSIONS_IGNORED) {
            return Err(unsupported("cannot avoid roads until service_limits.allow_hard_exclusions is true"));
        }
        if ask.options.departure.is_some() && !has_arrivals {
            return Err(unsupported(
                "ignores the departure time: it needs tiles built with time zones, and a \
                 service_limits.max_timedep_distance_matrix beyond the longest trip",
            ));
        }
        Ok(())
    }
}

pub fn unsupported(what: &str) -> Refusal {
    Refusal::Error(Error::Unsupported(format!("the Valhalla behind --engine {what}")))
}

#[derive(Deserialize)]
struct Failure {
    error_code: u32,
}

/// A refusal that depends on how far apart the points are, and that each kind of call deals with in its own way.
pub enum Apart {
    OverLimit,
    Unconnected,
}

pub fn location(point: Point) -> Value {
    // By default a point within 5 m of a junction moves onto it, where every heading fits some road.
    let mut location = json!({
        "lat": point.position.lat(),
        "lon": point.position.lon(),
        "node_snap_tolerance": 0,
        "search_cutoff": SEARCH_CUTOFF_M,
    });
    if let Some(heading) = point.heading {
        location["heading"] = heading.degrees().into();
        location["heading_tolerance"] = heading.tolerance().into();
    }
    location
}

impl Valhalla {
    /// Adds the costing and options to `body`. A reply that does not pass `fits` counts as the server's failure.
    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        path: &str,
        mut body: Value,
        ask: Ask,
        fits: impl Fn(&T) -> bool,
    ) -> Result<Result<T, Apart>, Refusal> {
        body["costing"] = self.costing.as_str().into();
        let avoid = ask.options.avoid;
        let exclusions =
            [("exclude_tolls", avoid.tolls), ("exclude_highways", avoid.motorways), ("exclude_ferries", avoid.ferries)];
        for (option, _) in exclusions.into_iter().filter(|&(_, is_set)| is_set) {
            body["costing_options"][&self.costing][option] = true.into();
        }
        if let Some(departure) = ask.options.departure {
            body["date_time"] = json!({ "type": 1, "value": departure.to_string() });
        }
        let interpret = |reply: hexmatrix_upstream::Reply| {
            let code = match reply.status {
                200 => {
                    let found = Some(adapter::json(&reply)?).filter(&fits);
                    return found.map(|found| Ok(Ok(found))).ok_or_else(|| "it does not fit the request".into());
                }
                413 => return Ok(Err(Refusal::TooLong)),
                _ => adapter::json::<Failure>(&reply)?.error_code,
            };
            Ok(match code {
                125 => Err(unsupported(&format!("has no costing {:?}; name one as in URL#auto", self.costing))),
                150 => Err(Refusal::TooBig),
                154 => Ok(Err(Apart::OverLimit)),
                170 => Ok(Err(Apart::Unconnected)),
                171 => Err(Refusal::NoRoad),
                442 => Err(Refusal::NoRoute),
                _ => return Err(format!("Valhalla's error code was {code}")),
            })
        };
        self.upstream.call(&Request::post(path, body.to_string(), ask.priority), interpret).await?
    }
}
