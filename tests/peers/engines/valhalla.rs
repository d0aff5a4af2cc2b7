use std::path::Path;

use hexmatrix_key::Point;
use hexmatrix_proto::TravelOptions;
use hexmatrix_roads::Snapped;
use serde_json::{Value, json};
use tokio::process::Command;
use tonic::Code;

use super::{across_town, assert_metres, file, links_agreement};
use crate::support::osrm::peers;
use crate::support::server::{Ran, Server};
use crate::support::stream::{Streamed, exact, road};
use crate::support::streets::{MONACO, MONACO_FILE, at};
use crate::support::valhalla::Valhalla;

fn leaving(time: &str) -> TravelOptions {
    TravelOptions { departure_time: format!("2027-03-01T{time}"), ..TravelOptions::default() }
}

fn profile(name: &str) -> TravelOptions {
    TravelOptions { profile: name.into(), ..TravelOptions::default() }
}

#[track_caller]
fn assert_refused(found: Streamed, remedy: &str) {
    assert_eq!(found.code(), Code::FailedPrecondition, "{found:?}");
    assert!(found.failure.as_ref().unwrap().message().contains(remedy), "{found:?}");
}

#[tokio::test]
async fn false_nulls_are_filled_and_links_agree() {
    let valhalla = Valhalla::start(Path::new(MONACO_FILE)).await;
    let server = Server::start(&["--engine", &valhalla.flag(), "--map", MONACO_FILE, "--learn-share", "1"]).await;
    // Valhalla's matrix gives up on trips from the end of this pier.
    let points = [vec![at(43.733455, 7.431453)], MONACO.places(49, 3)].concat();
    let location = |at: &Point| json!({ "lat": at.position.lat(), "lon": at.position.lon(), "node_snap_tolerance": 0 });
    let locations = Value::from_iter(points.iter().map(location));
    let body = json!({ "sources": locations, "targets": locations, "costing": "auto", "verbose": false });
    let direct = valhalla.post("/sources_to_targets", body).await;
    let direct =
        direct["sources_to_targets"]["durations"].as_array().unwrap().iter().flat_map(|row| row.as_array().unwrap());

    let mut filled = 0;
    for (number, (direct, cost)) in
        direct.zip(exact(&server.client().await, &points, &points).await.costs()).enumerate()
    {
        if let Some(seconds) = direct.as_f64() {
            assert_eq!(f64::from(cost.duration_s), seconds);
            continue;
        }
        let body = json!({ "locations": [locations[number / 50], locations[number % 50]], "costing": "auto" });
        assert_eq!(cost.is_route(), valhalla.post("/route", body).await.get("trip").is_some());
        filled += usize::from(cost.is_route());
    }
    assert!(filled > 0, "these points no longer give a false null");

    let agreement = links_agreement(&server, 60).await;
    assert!(agreement > 88.0, "{agreement}%");

    // Valhalla moves a point off a road that the extract has cut short, and links follow it.
    let (client, places, router) = (server.client().await, MONACO.places(5, 4), &MONACO.router);
    let middles = router.lines().places().filter(|&it| router.serves(it) && router.lines().length_m(it.piece()) > 50.0);
    let hub = router.snap(&[places[0]], 50.0)[0].unwrap();
    let cut_off = middles.filter(|&place| router.leg(&hub, &Snapped::middle(router.lines(), place)).is_none());
    let cut_off = Vec::from_iter(cut_off.map(|place| router.lines().middle(place).0.without_heading()).step_by(3));
    let body =
        json!({ "locations": Value::from_iter(cut_off.iter().map(location)), "costing": "auto", "verbose": true });
    let located = valhalla.post("/locate", body).await;
    let is_moved = |&at: &usize| located[at]["edges"][0]["inbound_reach"].as_u64().is_some_and(|reach| reach < 50);
    let cut_off = Vec::from_iter((0..cut_off.len()).filter(is_moved).map(|at| cut_off[at]).take(30));
    assert_eq!(cut_off.len(), 30);
    let (found, truth) = (road(&client, &places, &cut_off).await, exact(&client, &places, &cut_off).await);
    assert!(
        found.summary.engine_cells < 50 && found.agreement(&truth, 0.05) > 88.0,
        "{:?} {}",
        found.summary,
        found.agreement(&truth, 0.05)
    );
    let has_route = |answer: &Streamed| answer.each(|cell| cell.cost.is_route());
    assert_eq!(has_route(&found), has_route(&truth));
}

#[tokio::test]
async fn profiles_choose_costings_and_ignored_options_are_refused() {
    let valhalla = Valhalla::start(&file("town.osm.pbf")).await;
    let url = valhalla.flag();
    let engines = format!("{url} bike={url} foot={url} van={url}#auto sledge={url}");
    let server = Server::start_with(|command| command.env("HEXMATRIX_ENGINE", engines)).await;
    let seconds = async |name| across_town(&server, profile(name)).await.costs()[0].duration_s;
    let (car, bike, foot) = (seconds("car").await, seconds("bike").await, seconds("foot").await);
    assert!(car * 2.0 < bike && bike * 2.0 < foot && seconds("van").await == car, "{car} {bike} {foot}");

    assert_refused(across_town(&server, profile("sledge")).await, "no costing \"sledge\"");
    assert_refused(across_town(&server, leaving("08:00")).await, "time zones");
    let free = TravelOptions { avoid_tolls: true, ..TravelOptions::default() };
    assert_refused(across_town(&server, free).await, "allow_hard_exclusions");
}

#[tokio::test]
async fn trips_over_the_matrix_limit_are_routed_and_longer_ones_refused() {
    let valhalla = Valhalla::start_with(&file("town.osm.pbf"), |config| {
        config["service_limits"]["auto"]["max_matrix_distance"] = 2400.into();
        config["service_limits"]["pedestrian"]["max_matrix_distance"] = 1000.into();
        config["service_limits"]["pedestrian"]["max_distance"] = 1000.into();
    })
    .await;
    let server = Server::start(&["--engine", &valhalla.flag(), "--engine", &format!("foot={}", valhalla.flag())]).await;
    let costs = across_town(&server, profile("car")).await.costs();
    assert_metres(costs[0].distance_m, 2360.0);
    assert_metres(costs[1].distance_m, 2440.0);
    assert_refused(across_town(&server, profile("foot")).await, "pedestrian.max_distance");
}

#[tokio::test]
async fn a_departure_time_meets_the_closures_of_that_time() {
    let folder = tempfile::tempdir().unwrap();
    let zones = folder.path().join("zones.sqlite");
    Ran::of(Command::new(peers().join("py/bin/python")).arg(file("time_zones.py")).arg(&zones)).await.success();
    let valhalla = Valhalla::start_with(&file("town.osm.pbf"), |config| {
        config["mjolnir"]["timezone"] = zones.to_str().into();
        config["service_limits"]["max_timedep_distance_matrix"] = 100_000.into();
    })
    .await;
    let server = Server::start(&["--engine", &valhalla.flag()]).await;
    for (time, metres, cached) in [("08:00", 3930.0, 0), ("12:00", 2360.0, 0), ("08:14", 3930.0, 2)] {
        let found = across_town(&server, leaving(time)).await;
        assert_metres(found.costs()[0].distance_m, metres);
        assert_eq!(found.summary.l1_cells, cached);
    }
}
