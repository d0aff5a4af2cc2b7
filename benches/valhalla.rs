//! A 50 x 50 matrix from links, beside Valhalla's own.

use hexmatrix_key::Point;
use hexmatrix_links::Fixes;
use hexmatrix_proto::Accuracy;
use serde_json::{Value, json};

use crate::Bench;
use crate::measure::{cpu_seconds, drain, warmed};
use crate::shapes::requests;
use crate::support::valhalla::Valhalla;

pub async fn valhalla(bench: &Bench) {
    // On every road, since it is the few points on dead ends and islands that need Valhalla.
    let (valhalla, mut fixes) =
        (Valhalla::start(&bench.streets.file).await, Fixes::new(&bench.streets.router, 1, |_| true));
    let mut side = || Vec::from_iter(fixes.anywhere(50).into_iter().map(|point| fixes.blurred(point)));
    let questions =
        Vec::from_iter((0..300).map(|_| (side(), side().into_iter().map(Point::without_heading).collect())));
    let (server, client) = warmed(&["--engine", &valhalla.flag(), "--map", bench.map()]).await;
    let locations = |points: &[Point]| -> Vec<Value> {
        points.iter().map(|point| json!({"lat": point.position.lat(), "lon": point.position.lon()})).collect()
    };
    let (pids, requests) = ([server.pid(), valhalla.process.pid()], requests(&questions, Accuracy::Road));
    let began = cpu_seconds(&pids);
    for request in &requests {
        drain(&client, request.clone()).await.unwrap();
    }
    let (ours, began) = (1000.0 * (cpu_seconds(&pids) - began) / requests.len() as f64, cpu_seconds(&pids[1..]));
    for (origins, destinations) in &questions[..10] {
        let body = json!({"sources": locations(origins), "targets": locations(destinations), "costing": "auto", "verbose": false});
        assert!(valhalla.post("/sources_to_targets", body).await["sources_to_targets"].is_object());
    }
    let theirs = 100.0 * (cpu_seconds(&pids[1..]) - began);
    println!("CPU for 50 x 50: Valhalla {theirs:.1} ms, links {ours:.2} ms, {:.0}x", theirs / ours);
}
