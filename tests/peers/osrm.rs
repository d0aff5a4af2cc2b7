//! OSRM's limits and oddities, and links learnt from its other profiles and from its traffic updates.

use std::fmt::Write;
use std::path::Path;

use hexmatrix_client::Client;
use hexmatrix_key::Point;
use hexmatrix_proto::{Accuracy, CellStatus, GetMatrixRequest, RenewLinksRequest, TravelOptions};
use hexmatrix_roads::Vehicle;
use tonic::Code;

use crate::both::{Rig, divided_roads};
use crate::support::osrm::{Graph, Osrm, peers};
use crate::support::proxy::{Fault, Proxy};
use crate::support::redis::Redis;
use crate::support::server::{Server, eventually};
use crate::support::stream::{Streamed, ask, exact, request, road};
use crate::support::streets::{MONACO, MONACO_FILE, Streets, at};

async fn warmed(engine: &str, map: &Path, flags: &[&str]) -> (Server, Client) {
    let own = ["--engine", engine, "--map", map.to_str().unwrap(), "--learn-share", "1"];
    let server = Server::start(&[&own, flags].concat()).await;
    server.run(&["warm"]).await.success();
    let client = server.client().await;
    (server, client)
}

/// The default answer, and the engine's.
async fn both(client: &Client, origins: &[Point], destinations: &[Point], options: TravelOptions) -> [Streamed; 2] {
    let with =
        |accuracy| GetMatrixRequest { options: Some(options.clone()), ..request(origins, destinations, accuracy) };
    [ask(client, with(Accuracy::Road)).await, ask(client, with(Accuracy::Exact)).await]
}

#[tokio::test]
async fn large_matrices_come_back_whole_from_an_osrm_with_default_limits() {
    let (strict, lenient) = (Osrm::monaco().await, Osrm::start(&Graph::monaco(), &["--max-table-size", "10000"]).await);
    let (server, reference) =
        (Server::start(&["--engine", &strict.flag()]).await, Server::start(&["--engine", &lenient.flag()]).await);
    let (client, reference) = (server.client().await, reference.client().await);
    let points = MONACO.vehicles(1000, 1);
    let many: Vec<Point> = (0..20).flat_map(|seed| MONACO.vehicles(1000, seed)).collect();
    for (origins, destinations) in [points.split_at(500), (&points[..1], &many)] {
        let (split, whole) =
            (exact(&client, origins, destinations).await, exact(&reference, origins, destinations).await);
        assert_eq!(split.each(|cell| cell.cost.duration_s), whole.each(|cell| cell.cost.duration_s));
        assert!(road(&client, origins, destinations).await.agreement(&whole, 0.05) > 98.0);
    }
    // The limits are remembered: no call is refused or dropped any more.
    let calls = async |labels: &[&str]| server.metric("hexmatrix_upstream_calls_total", labels).await;
    let closed = calls(&["outcome=\"closed\""]).await;
    exact(&client, &points[..1], &many).await.costs();
    assert_eq!(calls(&["outcome=\"closed\""]).await, closed);
}

#[tokio::test]
async fn connections_that_osrm_closes_after_512_requests_cost_nothing() {
    let (osrm, points) = (Osrm::monaco().await, MONACO.places(2, 1));
    let server = Server::start(&["--engine", &osrm.flag()]).await;
    let client = server.client().await;
    let caller = async |()| {
        for _ in 0..600 {
            assert_eq!(exact(&client, &points[..1], &points[1..]).await.code(), Code::Ok);
        }
    };
    futures::future::join_all([(); 4].map(caller)).await;
}

#[tokio::test]
async fn avoided_roads_are_part_of_the_key_and_what_osrm_cannot_do_is_refused() {
    let (osrm, points) = (Osrm::monaco().await, MONACO.places(60, 2));
    let (_server, client) = warmed(&osrm.flag(), MONACO_FILE.as_ref(), &[]).await;
    let [usual, _] = both(&client, &points, &points, TravelOptions::default()).await;
    let [slow, truth] =
        both(&client, &points, &points, TravelOptions { avoid_motorways: true, ..Default::default() }).await;
    assert!(slow.costs() == truth.costs() && slow.costs() != usual.costs());
    for options in [
        TravelOptions { avoid_tolls: true, avoid_ferries: true, ..Default::default() },
        TravelOptions { departure_time: "2027-03-01T08:00".into(), ..Default::default() },
        TravelOptions { profile: "foot".into(), ..Default::default() },
    ] {
        assert_eq!(
            both(&client, &points, &points, options).await.map(|answer| answer.code()),
            [Code::FailedPrecondition; 2]
        );
    }
}

#[tokio::test]
async fn links_agree_with_bike_foot_and_a_changed_profile() {
    let anywhere = ("service         = 15,", "service = 15, footway = 20, pedestrian = 20, path = 20, track = 20,");
    for (name, profile, edits, walks) in [
        ("bike", "bicycle", vec![], Vehicle::Bike),
        ("foot", "foot", vec![], Vehicle::Foot),
        ("scooter", "car", vec![anywhere], Vehicle::Bike),
    ] {
        let osrm = Osrm::start(&Graph { profile, edits, ..Graph::monaco() }, &[]).await;
        let (_server, client) = warmed(&format!("{name}={}", osrm.flag()), MONACO_FILE.as_ref(), &[]).await;
        let streets = Streets::of(MONACO_FILE.as_ref(), walks);
        let options = TravelOptions { profile: name.into(), ..Default::default() };
        let [links, truth] = both(&client, &streets.vehicles(300, 1), &streets.places(300, 2), options).await;
        let (share, agreement) = (links.counts()[3] as f32 / 900.0, links.agreement(&truth, 0.05));
        println!("{name}: {share:.1}% from links, {agreement:.1}% within 5%");
        assert!(share > 85.0 && agreement >= 98.0, "{name}: {share}% from links, {agreement}% agree");
    }
}

/// A square of streets 200 m apart, whose node at row r and column c has the id `1000 + 100 r + c`.
fn grid(side: usize, keeps: impl Fn([usize; 2], [usize; 2]) -> bool) -> String {
    let mut xml = String::from("<osm version='0.6'>");
    let nodes = || (0..side).flat_map(|row| (0..side).map(move |column| [row, column]));
    for node in nodes() {
        let position = corner(node).position;
        write!(xml, "<node id='{}' lat='{}' lon='{}'/>", id(node), position.lat(), position.lon()).unwrap();
    }
    for (way, (from, to)) in nodes()
        .flat_map(|[row, column]| [[row + 1, column], [row, column + 1]].map(|to| ([row, column], to)))
        .enumerate()
    {
        let class = if from[0] % 10 == 0 && to[0] % 10 == 0 || from[1] % 10 == 0 && to[1] % 10 == 0 {
            "primary"
        } else {
            "residential"
        };
        if to[0] < side && to[1] < side && keeps(from, to) {
            write!(
                xml,
                "<way id='{}'><nd ref='{}'/><nd ref='{}'/><tag k='highway' v='{class}'/></way>",
                way + 1,
                id(from),
                id(to)
            )
            .unwrap();
        }
    }
    xml + "</osm>"
}

fn id([row, column]: [usize; 2]) -> usize {
    1000 + 100 * row + column
}

fn corner([row, column]: [usize; 2]) -> Point {
    at(1.0 + row as f64 * 0.0018, 1.0 + column as f64 * 0.0018)
}

fn saved(folder: &tempfile::TempDir, name: &str, xml: String) -> std::path::PathBuf {
    std::fs::write(folder.path().join(name), xml).unwrap();
    folder.path().join(name)
}

#[tokio::test]
async fn no_route_is_a_status_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let map = saved(&folder, "split.osm", grid(40, |from, to| from[1] != 19 || to[1] != 20));
    let osrm = Osrm::start(&Graph::of(&map), &[]).await;
    let (_server, client) = warmed(&osrm.flag(), &map, &[]).await;
    let answer = road(&client, &[corner([5, 5])], &[corner([9, 9]), corner([5, 30])]).await;
    assert_eq!(answer.each(|cell| cell.status), [CellStatus::Ok, CellStatus::NoRoute]);
}

#[tokio::test]
async fn dead_ends_and_streets_out_of_reach_are_answered_as_osrm_does_without_asking_it() {
    let spur = |id: usize, from: [usize; 2], to: Point, tags: &str| {
        let node = format!("<node id='{id}' lat='{}' lon='{}'/>", to.position.lat(), to.position.lon());
        let nodes = format!("<nd ref='{}'/><nd ref='{id}'/>", self::id(from));
        [node, format!("<way id='{id}'>{nodes}<tag k='highway' v='primary'/>{tags}</way>")]
    };
    let [nodes, ways] = [0, 1].map(|part| {
        let spurs = [
            spur(90_001, [0, 5], at(0.9984, 1.009), "<tag k='oneway' v='yes'/>"),
            spur(90_002, [0, 10], at(0.9984, 1.018), "<tag k='oneway' v='-1'/>"),
            spur(90_003, [0, 20], at(0.98, 1.036), "<tag k='access' v='no'/>"),
        ];
        String::from_iter(spurs.iter().map(|spur| &*spur[part]))
    });
    let xml = grid(30, |_, _| true).replacen("<way", &(nodes + "<way"), 1).replace("</osm>", &(ways + "</osm>"));
    let folder = tempfile::tempdir().unwrap();
    let map = saved(&folder, "spurs.osm", xml);
    let osrm = Osrm::start(&Graph::of(&map), &[]).await;
    let proxy = Proxy::before(&osrm.url).await;
    let (_server, client) = warmed(&proxy.flag(), &map, &[]).await;
    let odd = [at(0.9995, 1.009), at(0.999, 1.009), at(0.9995, 1.018), at(0.999, 1.018), at(0.985, 1.036)];
    let points = [&odd[..], &[at(1.01, 1.009), at(1.02, 1.018)]].concat();
    let statuses = |answer: Streamed| answer.each(|cell| cell.status);
    let truth = statuses(exact(&client, &points, &points).await);
    assert!(truth.contains(&CellStatus::BadWaypoint));
    proxy.inject(Fault::Unavailable);
    assert_eq!(statuses(road(&client, &points, &points).await), truth);
}

#[tokio::test]
async fn maps_older_and_newer_than_the_engines_give_no_wrong_number() {
    let folder = tempfile::tempdir().unwrap();
    let river = |bridges: &'static [usize]| {
        move |from: [usize; 2], to: [usize; 2]| from[1] != 14 || to[1] != 15 || bridges.contains(&from[0])
    };
    let engines = saved(&folder, "engine.osm", grid(30, river(&[0, 20])));
    let (osrm, streets) = (Osrm::start(&Graph::of(&engines), &[]).await, Streets::of(&engines, Vehicle::Car));
    for bridges in [&[0][..], &[0, 10, 20], &[]] {
        let map = saved(&folder, "ours.osm", grid(30, river(bridges)));
        let (_server, client) = warmed(&osrm.flag(), &map, &[]).await;
        let [links, truth] =
            both(&client, &streets.vehicles(200, 1), &streets.places(200, 2), TravelOptions::default()).await;
        assert!(
            links.counts()[3] > 36_000 && links.agreement(&truth, 0.05) > 99.5,
            "{bridges:?}: {:?} {}",
            links.counts(),
            links.agreement(&truth, 0.05)
        );
    }
}

#[tokio::test]
async fn of_two_areas_only_the_one_that_drifts_is_learnt_again_and_one_jammed_street_shows_after_a_renewal() {
    let folder = tempfile::tempdir().unwrap();
    let map = saved(&folder, "region.osm", grid(40, |_, _| true));
    let jam = |streets: Vec<[usize; 2]>| {
        let lines =
            streets.into_iter().map(|[row, column]| format!("{},{},3\n", id([row, column]), id([row, column + 1])));
        Graph { speeds: Some(lines.collect()), ..Graph::of(&map) }
    };
    let south_west: Vec<_> = (0..12).flat_map(|row| (0..12).map(move |column| [row, column])).collect();
    let (clear, jammed) = (Osrm::start(&jam(vec![]), &[]).await, Osrm::start(&jam(south_west.clone()), &[]).await);
    let proxy = Proxy::before(&clear.url).await;
    let areas = ["--area", "south=1.0,1.0,1.016,1.016", "--area", "north=1.05,1.05,1.07,1.07"];
    let (server, client) = warmed(&proxy.flag(), &map, &areas).await;
    let streets = Streets::of(&map, Vehicle::Car);
    let inside = |low: f64, high: f64| -> Vec<Point> {
        let is_inside =
            |point: &Point| [point.position.lat(), point.position.lon()].iter().all(|at| (low..high).contains(at));
        streets.places(600, 1).into_iter().filter(is_inside).collect()
    };
    let agrees = async |points: &[Point]| {
        let [links, truth] = both(&client, points, points, TravelOptions::default()).await;
        links.counts()[3] as usize == links.cells.len() && links.agreement(&truth, 0.05) > 99.0
    };
    let (south, north) = (inside(1.0, 1.016), inside(1.05, 1.07));
    assert!(agrees(&south).await && agrees(&north).await);
    let [everywhere, truth] = both(&client, &inside(0.0, 2.0)[..100], &south, TravelOptions::default()).await;
    assert!(everywhere.agreement(&truth, 0.05) > 99.0);

    proxy.switch_unannounced_to(&jammed.url);
    assert!(!agrees(&south).await);
    eventually("the south to follow", async || agrees(&south).await.then_some(())).await;
    let learnt =
        |area: &str| server.log().lines().filter(|line| line.contains("links in use") && line.contains(area)).count();
    assert_eq!([learnt("south"), learnt("north")], [2, 1]);

    let one_more = Osrm::start(&jam([south_west, vec![[30, 33]]].concat()), &[]).await;
    proxy.switch_unannounced_to(&one_more.url);
    let along = |column: f64| Point {
        heading: Some(hexmatrix_key::Heading::wrapping(90.0)),
        ..at(1.054, 1.0 + column * 0.0018)
    };
    let avenue = [along(32.5), along(34.5)];
    let renewal = RenewLinksRequest { area: "north".into(), ..Default::default() };
    server.admin().await.admin_service().renew_links(renewal).await.unwrap();
    server.run(&["warm"]).await.success();
    assert!(agrees(&avenue).await && road(&client, &avenue[..1], &avenue[1..]).await.costs()[0].duration_s > 60.0);
}

/// `TEST_MAP` names a city extract with divided avenues. Without it, the cases are those of a drawn one.
#[tokio::test]
async fn twelve_hundred_divided_road_cases() {
    let folder = tempfile::tempdir().unwrap();
    let map = std::env::var_os("TEST_MAP").map_or_else(|| saved(&folder, "avenues.osm", avenues()), Into::into);
    let (osrm, streets) = (Osrm::start(&Graph::of(&map), &[]).await, Streets::of(&map, Vehicle::Car));
    let (mut cases, destinations) = (divided_roads::cases(&streets), streets.places(3, 1));
    assert!(cases.len() >= 1200, "{map:?} has only {} cases", cases.len());
    fastrand::Rng::with_seed(1).shuffle(&mut cases);
    cases.truncate(1200);
    let without_map = Server::start(&["--engine", &osrm.flag(), "--engine-poll", "1h"]).await;
    divided_roads::through_pairs(&without_map.client().await, &cases, &destinations).await;
    let (_with_map, client) = warmed(&osrm.flag(), &map, &[]).await;
    divided_roads::through_links(&client, &cases, &destinations).await;
    divided_roads::through_routes(&client, &cases, destinations[0]).await;
}

/// Ten avenues of 14 km, whose halves lie 11 m apart and are crossed by a street every 2.8 km.
fn avenues() -> String {
    let (mut nodes, mut ways) = (String::new(), String::new());
    let mut way = |id: usize, refs: Vec<usize>, one_way: &str| {
        let refs: String = refs.iter().map(|node| format!("<nd ref='{node}'/>")).collect();
        write!(ways, "<way id='{id}'>{refs}<tag k='highway' v='secondary'/><tag k='oneway' v='{one_way}'/></way>")
            .unwrap();
    };
    for row in 0..20 {
        for column in 0..6 {
            let (lat, lon) = (1.0 + (row / 2) as f64 * 0.002 + (row % 2) as f64 * 0.0001, 1.0 + column as f64 * 0.025);
            write!(nodes, "<node id='{}' lat='{lat}' lon='{lon}'/>", id([row, column])).unwrap();
        }
        way(1 + row, (0..6).map(|column| id([row, column])).collect(), ["yes", "-1"][row % 2]);
    }
    (0..6).for_each(|column| way(100 + column, (0..20).map(|row| id([row, column])).collect(), "no"));
    format!("<osm version='0.6'>{nodes}{ways}</osm>")
}

#[tokio::test]
async fn valkey_serves_as_redis_does() {
    let valkey = Redis::with(peers().join("valkey/bin/valkey-server").to_str().unwrap(), "", &[]).await;
    let (rig, points) = (Rig::start().await, MONACO.places(6, 1));
    let ((_first, first), (_second, second)) =
        (rig.replica(&["--redis", &valkey.url]).await, rig.replica(&["--redis", &valkey.url]).await);
    road(&first, &points, &points).await;
    valkey.await_rows(6).await;
    assert_eq!(road(&second, &points, &points[..3]).await.counts(), [0, 18, 0, 0]);
}

#[tokio::test]
async fn a_point_on_a_stray_fragment_is_judged_by_the_road_that_the_table_uses() {
    let folder = tempfile::tempdir().unwrap();
    let fragment = |id: usize, lat: f64| {
        let nodes = format!("<node id='{id}1' lat='{lat}' lon='1.01'/><node id='{id}2' lat='{lat}' lon='1.012'/>");
        (
            nodes,
            format!("<way id='{id}0000'><nd ref='{id}1'/><nd ref='{id}2'/><tag k='highway' v='residential'/></way>"),
        )
    };
    let (near, far) = (fragment(1, 0.998), fragment(2, 0.98));
    let xml = grid(30, |_, _| true)
        .replacen('>', &format!(">{}{}", near.0, far.0), 1)
        .replace("</osm>", &format!("{}{}</osm>", near.1, far.1));
    let map = saved(&folder, "fragments.osm", xml);
    let osrm = Osrm::start(&Graph::of(&map), &[]).await;
    let (_server, client) = warmed(&osrm.flag(), &map, &[]).await;
    let eastward = |lat| Point { heading: Some(hexmatrix_key::Heading::wrapping(90.0)), ..at(lat, 1.011) };
    for answer in both(&client, &[eastward(0.998), eastward(0.98)], &[corner([9, 9])], TravelOptions::default()).await {
        assert_eq!(answer.each(|cell| cell.status), [CellStatus::Ok, CellStatus::BadWaypoint]);
        assert_eq!(answer.problems.len(), 1, "{:?}", answer.problems);
    }
}
