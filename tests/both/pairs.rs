use hexmatrix_key::{Cost, FINE, Heading, Point, Resolution, Spot};
use hexmatrix_proto::waypoint_problem::{Kind, Waypoint};
use hexmatrix_proto::{CellStatus, Source};

use super::Rig;
use crate::support::redis::Redis;
use crate::support::stream::{exact, hex, road};
use crate::support::streets::{MONACO, at, ocean};

fn facing(point: Point, degrees: f64) -> Point {
    Point { heading: Some(Heading::wrapping(degrees)), ..point }
}

#[tokio::test]
async fn only_the_missing_cells_are_asked_and_a_hit_equals_its_miss() {
    let (rig, points) = (Rig::start().await, MONACO.places(40, 1));
    let (_server, client) = rig.replica(&[]).await;
    let cold = road(&client, &points[..10], &points[20..30]).await;
    assert_eq!((cold.counts(), rig.proxy.take_tables()), ([0, 0, 100, 0], vec![100]));
    let warm = road(&client, &points[..10], &points[20..30]).await;
    assert_eq!((warm.counts(), warm.costs(), rig.proxy.take_tables()), ([100, 0, 0, 0], cold.costs(), vec![]));

    let half_new = road(&client, &points[..20], &points[20..]).await;
    assert_eq!((half_new.counts(), rig.proxy.take_tables().iter().sum()), ([100, 0, 300, 0], 300));
    let truth = exact(&client, &points[..20], &points[20..]).await;
    assert_eq!((truth.counts(), truth.costs()), ([0, 0, 400, 0], half_new.costs()));
}

#[tokio::test]
async fn one_long_row_or_column_is_cached_whole() {
    let (rig, points) = (Rig::start().await, MONACO.places(9001, 1));
    let (_server, client) = rig.replica(&[]).await;
    for (origins, destinations) in [(&points[..1], &points[1..]), (&points[1..], &points[..1])] {
        road(&client, origins, destinations).await;
        assert_eq!(road(&client, origins, destinations).await.counts()[2], 0);
    }
}

#[tokio::test]
async fn exact_answers_are_not_cached() {
    let (rig, points) = (Rig::start().await, MONACO.places(4, 2));
    let (_server, client) = rig.replica(&[]).await;
    exact(&client, &points[..2], &points[2..]).await;
    assert_eq!(road(&client, &points[..2], &points[2..]).await.counts(), [0, 0, 4, 0]);
}

#[tokio::test]
async fn a_second_process_answers_from_redis() {
    let (rig, redis, points) = (Rig::start().await, Redis::start().await, MONACO.places(420, 3));
    let [(_first, first), (_other, other), (_second, second)] = [
        rig.replica(&["--redis", &redis.url]).await,
        rig.replica(&["--redis", &redis.url]).await,
        rig.replica(&["--redis", &redis.url]).await,
    ];
    // Two writers add to the same rows at once.
    let (origins, destinations) = points.split_at(20);
    tokio::join!(road(&first, origins, &destinations[..200]), road(&other, origins, &destinations[200..]));
    let truth = exact(&first, origins, destinations).await;
    let rows = redis.await_rows(20).await;
    crate::support::server::eventually("both writes", async || {
        let lengths =
            futures::future::join_all(rows.iter().map(async |row| redis.run::<usize>(&format!("STRLEN {row}")).await))
                .await;
        lengths.iter().all(|&bytes| bytes > 400 * 10).then_some(())
    })
    .await;
    rig.proxy.take_calls();

    let shared = road(&second, origins, destinations).await;
    assert_eq!((shared.counts(), shared.costs(), rig.proxy.call_count()), ([0, 8000, 0, 0], truth.costs(), 0));
    assert_eq!(road(&second, origins, destinations).await.counts(), [8000, 0, 0, 0]);
    let mut bytes = 0;
    for row in &rows {
        bytes += redis.run::<u64>(&format!("MEMORY USAGE {row}")).await;
        assert!((3000..=4140).contains(&redis.run::<i64>(&format!("TTL {row}")).await));
    }
    assert!(bytes <= 8000 * 30, "{bytes} bytes");
}

#[tokio::test]
async fn a_vehicle_reaches_redis_only_when_seen_again() {
    let (rig, redis, vehicles, places) =
        (Rig::start().await, Redis::start().await, MONACO.vehicles(5, 4), MONACO.places(2, 5));
    let (_server, client) = rig.replica(&["--redis", &redis.url]).await;
    road(&client, &vehicles, &places[..1]).await;
    road(&client, &places[1..], &places[..1]).await;
    assert_eq!(redis.await_rows(1).await.len(), 1);
    road(&client, &vehicles[..2], &places[..1]).await;
    assert_eq!(redis.await_rows(3).await.len(), 3);
}

#[tokio::test]
async fn a_hit_needs_both_headings_within_thirty_degrees() {
    let (rig, points) = (Rig::start().await, MONACO.places(2, 6));
    let (_server, client) = rig.replica(&[]).await;
    let source = async |from: f64, to: f64| {
        road(&client, &[facing(points[0], from)], &[facing(points[1], to)]).await.each(|cell| cell.source)[0]
    };
    assert_eq!(source(338.0, 338.0).await, Source::Engine);
    assert_eq!(source(8.0, 8.0).await, Source::L1);
    assert_eq!(source(338.0, 22.0).await, Source::Engine);
    assert_eq!(source(22.0, 22.0).await, Source::Engine);
    assert_eq!(road(&client, &points[..1], &points[1..]).await.counts(), [0, 0, 1, 0]);
}

#[tokio::test]
async fn a_bad_point_fails_its_own_row_and_reaches_the_engine_once() {
    let (rig, good) = (Rig::start().await, MONACO.places(4, 7));
    let (_server, client) = rig.replica(&[]).await;
    let swapped = at(good[0].position.lon(), good[0].position.lat());
    let (origins, destinations) = ([good[0], ocean(), good[1]], [swapped, good[2]]);
    let miss = road(&client, &origins, &destinations).await;
    let (ok, bad) = (CellStatus::Ok, CellStatus::BadWaypoint);
    assert_eq!(miss.each(|cell| cell.status), [bad, ok, bad, bad, bad, ok]);
    let told: Vec<_> =
        miss.problems.iter().map(|one| (one.waypoint.unwrap(), one.kind(), one.message.contains("swapped"))).collect();
    assert_eq!(
        told,
        [
            (Waypoint::OriginIndex(1), Kind::NoRoadNearby, false),
            (Waypoint::DestinationIndex(0), Kind::NoRoadNearby, true)
        ]
    );

    rig.proxy.take_calls();
    let hit = road(&client, &origins, &destinations).await;
    assert_eq!((hit.costs(), &hit.problems), (miss.costs(), &miss.problems));
    assert_eq!(road(&client, &[ocean()], &good[3..]).await.each(|cell| cell.status), [bad]);
    assert_eq!(rig.proxy.take_calls(), [""; 0]);
}

#[tokio::test]
async fn an_unfit_heading_is_dropped_and_a_hit_says_so_too() {
    let (rig, destination) = (Rig::start().await, MONACO.places(1, 8));
    let (_server, client) = rig.replica(&[]).await;
    let sideways = |point: &Point| facing(*point, f64::from(point.heading.unwrap().degrees()) + 90.0);
    let origins: Vec<_> = MONACO.vehicles(200, 9).iter().map(sideways).collect();
    let miss = road(&client, &origins, &destination).await;
    let bare =
        exact(&client, &origins.iter().map(|point| point.without_heading()).collect::<Vec<_>>(), &destination).await;
    assert!(miss.problems.len() > 10);
    for problem in &miss.problems {
        let (Some(Waypoint::OriginIndex(row)), Kind::HeadingIgnored) = (problem.waypoint, problem.kind()) else {
            panic!("{problem:?}")
        };
        assert_eq!(miss.costs()[row as usize], bare.costs()[row as usize]);
    }
    let hit = road(&client, &origins, &destination).await;
    assert_eq!((hit.counts()[2], hit.problems), (0, miss.problems));
}

#[tokio::test]
async fn identical_points_are_zero_apart_and_near_ones_are_never_cached() {
    let (rig, points) = (Rig::start().await, MONACO.places(12, 10));
    let (_server, client) = rig.replica(&[]).await;
    for _ in 0..2 {
        let costs = road(&client, &points, &points).await.costs();
        assert!((0..144).all(|cell| (costs[cell] == Cost::ZERO) == (cell % 13 == 0)));
    }
    assert_eq!(rig.proxy.take_tables(), [144]);
    let centre = Spot::of(points[0], FINE).centre();
    let beside = centre.position.moved(1.5, 0.0).into();
    for _ in 0..2 {
        assert_eq!(road(&client, &[centre], &[beside]).await.counts(), [0, 0, 1, 0]);
    }
}

#[tokio::test]
async fn hex_answers_are_between_centres_and_finer_within_a_hexagon() {
    let (rig, points) = (Rig::start().await, MONACO.places(60, 11));
    let (_server, client) = rig.replica(&[]).await;
    let spots: Vec<_> = points.iter().map(|&point| Spot::of(point, Resolution::Eight)).collect();
    let centres: Vec<_> = spots.iter().map(|spot| spot.centre()).collect();
    let (own, between) =
        (exact(&client, &points, &points).await.costs(), exact(&client, &centres, &centres).await.costs());
    for pass in 0..2 {
        let coarse = hex(&client, &points, &points).await;
        for (cell, cost) in coarse.costs().into_iter().enumerate() {
            let is_finer = spots[cell / 60] == spots[cell % 60] || !between[cell].is_route();
            assert_eq!(cost, if is_finer { own[cell] } else { between[cell] });
        }
        assert_eq!(coarse.counts()[2] == 0, pass == 1);
    }
}
