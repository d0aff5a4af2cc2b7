//! Valhalla's HTTP API. Points are located first: its other calls fail whole for one bad point, and drop a heading
//! without saying whose.

mod wire;

use std::sync::Arc;

use async_trait::async_trait;
use hexmatrix_key::{HEADING_DETOUR_M, Leg, Point, Rect, Route, Snap, Table, polyline};
use hexmatrix_upstream::{Priority, Reply, Request, Upstream};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::{self, Adapter, Capabilities, Refusal, VersionProbe, cell, cost, each, indexes, leg};
use crate::{Ask, Matrix};
use wire::{Apart, Located, MatrixReply, RouteReply, TripLeg, location, unsupported};

/// Valhalla measures distances a little differently, and must still find a road that we measure as within the limit.
const CUTOFF_SLACK: f32 = 1.01;

pub struct Valhalla {
    upstream: Arc<Upstream>,
    costing: String,
    snap_limit_m: f32,
}

#[derive(Deserialize)]
struct Status {
    version: String,
    tileset_last_modified: u64,
}

impl Valhalla {
    pub fn new(upstream: Arc<Upstream>, costing: &str, snap_limit_m: f32) -> Self {
        Self { upstream, costing: costing.into(), snap_limit_m }
    }

    pub fn costing_for(profile: &str) -> &str {
        match profile {
            "car" => "auto",
            "bike" => "bicycle",
            "foot" => "pedestrian",
            other => other,
        }
    }

    pub fn version_probe(costing: &str) -> VersionProbe {
        let costing = costing.to_owned();
        let read = move |reply: Reply| {
            let Status { version, tileset_last_modified } = adapter::json(&reply)?;
            Ok(format!("{costing} {version} {tileset_last_modified}"))
        };
        VersionProbe { request: Request::get("/status".into(), Priority::Urgent), read: Box::new(read) }
    }

    /// An end of a caller's trip. Valhalla would otherwise move it from a small island to a road any distance away.
    fn end(&self, point: Point) -> Value {
        let mut location = location(point);
        location["search_cutoff"] = ((self.snap_limit_m * CUTOFF_SLACK) as u32 + 2).into();
        location
    }

    async fn locate(&self, locations: Vec<Value>, verbose: bool, ask: Ask) -> Result<Vec<Located>, Refusal> {
        let count = locations.len();
        if count == 0 {
            return Ok(Vec::new());
        }
        let fits = |found: &Vec<Located>| found.len() == count;
        self.call("/locate", json!({ "locations": locations, "verbose": verbose }), ask, fits)
            .await?
            .map_err(|_| Refusal::NoRoad)
    }

    /// Each leg, and its encoded line.
    async fn trip(&self, stops: Vec<Value>, ask: Ask) -> Result<Vec<(Leg, String)>, Refusal> {
        let count = stops.len();
        let read = |TripLeg { summary, .. }: &TripLeg| leg(summary.cost, summary.time, summary.length_km * 1000.0);
        let fits = |RouteReply { trip }: &RouteReply| trip.legs.iter().filter_map(read).count() == count - 1;
        let trip = match self
            .call("/route", json!({ "locations": stops, "directions_type": "none" }), ask, fits)
            .await?
        {
            Ok(reply) => reply.trip,
            Err(Apart::Unconnected) => return Err(Refusal::NoRoute),
            Err(Apart::OverLimit) if count > 2 => return Err(Refusal::TooBig),
            Err(Apart::OverLimit) => {
                return Err(unsupported(&format!("refuses a trip over service_limits.{}.max_distance", self.costing)));
            }
        };
        let is_instant = trip.legs.iter().all(|leg| leg.summary.time < 1.0);
        trip.warnings.check_options(ask, is_instant || trip.locations.iter().all(|stop| stop.date_time.is_some()))?;
        Ok(trip.legs.into_iter().filter_map(|own| Some((read(&own)?, own.shape))).collect())
    }

    /// Fills `cells` as far as matrix calls do. One pair that is too far apart fails a call, so those are halved.
    async fn matrices(&self, ends: [&[Point]; 2], cells: Rect, table: &mut Table, ask: Ask) -> Result<(), Refusal> {
        let mut waiting = vec![cells];
        while let Some(mut part) = waiting.pop() {
            let (height, width) = (part.rows.len(), part.columns.len());
            // Valhalla searches a tall matrix backwards, without the time; so does half of its bidirectional search.
            if ask.options.departure.is_some() && height > width {
                waiting.extend(part.bands(width * width));
                continue;
            }
            let list = |points: &[Point], chosen: &[u32]| {
                Value::from_iter(chosen.iter().map(|&at| self.end(points[at as usize])))
            };
            let body = json!({ "sources": list(ends[0], &part.rows), "targets": list(ends[1], &part.columns) });
            let fits = |reply: &MatrixReply| {
                reply.sources_to_targets.len() == height
                    && reply.sources_to_targets.iter().all(|row| row.len() == width)
            };
            match self.call("/sources_to_targets", body, ask, fits).await {
                Ok(Ok(reply)) => {
                    let found = || reply.sources_to_targets.iter().flatten();
                    let has_arrivals =
                        found().all(|cell| cell.arrival.is_some() || cell.time.is_none_or(|time| time < 1.0));
                    reply.warnings.check_options(ask, has_arrivals)?;
                    for ((row, column), cell) in indexes(&part).zip(found()) {
                        table.set(row, column, cost(cell.time, cell.distance_km.map(|km| km * 1000.0)));
                    }
                }
                Ok(Err(_)) if height * width > 1 => {
                    let mut rest = part.clone();
                    match height >= width {
                        true => rest.rows = part.rows.split_off(height / 2),
                        false => rest.columns = part.columns.split_off(width / 2),
                    }
                    waiting.extend([part, rest]);
                }
                Ok(Err(_)) | Err(Refusal::NoRoute) => {}
                Err(refusal) => return Err(refusal),
            }
        }
        Ok(())
    }
}

/// Moves a point with a heading onto the road that fits it, which Valhalla would not look for by itself.
fn placed((&point, snap): (&Point, &Option<Snap>)) -> Point {
    snap.filter(|_| point.heading.is_some()).map_or(point, |snap| Point { position: snap.position, ..point })
}

#[async_trait]
impl Adapter for Valhalla {
    fn capabilities(&self) -> Capabilities {
        // Its searches take short cuts, so its matrices agree less with its own routes than OSRM's do.
        Capabilities {
            name: "valhalla",
            avoids: true,
            departs: true,
            least_agreement: 0.85,
            // It takes a road's direction over tens of metres, corners and all.
            on_road_tolerance: 89.0,
            // It penalises a U-turn made of two turns with up to 8 m, as it rounds them, between.
            turn_memory_m: 9.0,
            table_cells: 2500,
            points: 500,
            route_stops: 20,
        }
    }

    async fn table(&self, origins: &[Point], destinations: &[Point], ask: Ask) -> Result<Matrix, Refusal> {
        let points = [origins, destinations].concat();
        let snaps = self.snap(&points, ask).await?;
        let points: Vec<Point> = points.iter().zip(&snaps).map(placed).collect();
        let (from, to) = points.split_at(origins.len());
        let (mut matrix, cells) = Matrix::of_snaps(snaps, origins.len());
        // One point past the limit would fail the whole call.
        let is_near = |points: &[Point], snaps: &[Option<Snap>], at: u32| {
            points[at as usize].heading.is_some()
                || snaps[at as usize].is_some_and(|it| it.distance_m <= self.snap_limit_m)
        };
        let (cells, _) =
            cells.split(|row| is_near(from, &matrix.origins, row), |at| is_near(to, &matrix.destinations, at));
        if cells.cells() > 0 {
            self.matrices([from, to], cells.clone(), &mut matrix.table, ask).await?;
        }
        // A matrix gives up on some trips that exist. Only a route call can say that there is none.
        let gaps: Vec<_> = indexes(&cells).filter(|&(row, column)| !matrix.table.get(row, column).is_route()).collect();
        let route = async |(row, column): (usize, usize)| {
            cell(self.trip(vec![self.end(from[row]), self.end(to[column])], ask).await.map(|legs| legs[0].0))
        };
        let costs = each(gaps.iter().copied().map(route).collect()).await?;
        gaps.into_iter().zip(costs).for_each(|((row, column), cost)| matrix.table.set(row, column, cost));
        Ok(matrix)
    }

    /// Valhalla tries a heading on the nearest road alone. Where that fails, it is asked for all the roads around.
    async fn snap(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Snap>>, Refusal> {
        let found = self.locate(points.iter().copied().map(location).collect(), false, ask).await?;
        let mut snaps: Vec<_> = found.iter().zip(points).map(|(found, &point)| found.fitting(point)).collect();
        let around = |at: usize| {
            let mut location = location(points[at]);
            location["radius"] = ((found[at].unfitting(points[at])?.distance_m + HEADING_DETOUR_M) as u32).into();
            Some((at, location))
        };
        let (unfit, wider): (Vec<_>, _) =
            (0..points.len()).filter(|&at| snaps[at].is_none()).filter_map(around).unzip();
        for (at, found) in unfit.into_iter().zip(self.locate(wider, false, ask).await?) {
            snaps[at] = found.fitting(points[at]);
        }
        Ok(snaps)
    }

    async fn diversions(&self, points: &[Point], ask: Ask) -> Result<Vec<Option<Point>>, Refusal> {
        let found = self.locate(points.iter().copied().map(location).collect(), true, ask).await?;
        Ok(found.iter().zip(points).map(|(found, &point)| found.diversion(point)).collect())
    }

    async fn legs(&self, stops: &[Point], ask: Ask) -> Result<Vec<Leg>, Refusal> {
        // These stops lie on their roads. Valhalla must not swap one that is hard to reach for a road nearby.
        let stop = |&point: &Point| {
            let mut location = location(point);
            location["minimum_reachability"] = 0.into();
            location
        };
        // Its lengths are cut off at whole metres, which would add up over the hundreds of legs of a trip.
        let unbiased = |(leg, _): (Leg, _)| Leg { distance_m: leg.distance_m + 0.5, ..leg };
        Ok(self.trip(stops.iter().map(stop).collect(), ask).await?.into_iter().map(unbiased).collect())
    }

    async fn route(&self, from: Point, to: Point, ask: Ask) -> Result<Route, Refusal> {
        let snaps = self.snap(&[from, to], ask).await?;
        let (leg, shape) = self
            .trip([from, to].iter().zip(&snaps).map(placed).map(|end| self.end(end)).collect(), ask)
            .await?
            .remove(0);
        let line = polyline::decode(&shape, 6).filter(|line| line.len() > 1);
        let garbled = || hexmatrix_upstream::Error::Garbled("its route has no line".into());
        Ok(Route { cost: leg.cost(), line: line.ok_or_else(garbled)? })
    }
}
