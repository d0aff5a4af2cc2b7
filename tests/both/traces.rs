use hexmatrix_proto::{Accuracy, GetRouteRequest};

use super::Rig;
use crate::support::collector::{Collector, TRACE_ID, hex, traced};
use crate::support::redis::Redis;
use crate::support::server::eventually;
use crate::support::stream::{ask, request, road, waypoint};
use crate::support::streets::MONACO;

#[tokio::test]
async fn each_tier_has_a_span_with_its_counts_and_the_engine_joins_the_trace() {
    let (rig, redis, collector, points) =
        (Rig::start().await, Redis::start().await, Collector::start(), MONACO.places(8, 1));
    let (_other, client) = rig.replica(&["--redis", &redis.url]).await;
    road(&client, &points[1..3], &points[6..]).await;
    redis.await_rows(2).await;
    let (mut server, client) =
        rig.replica(&["--redis", &redis.url, "--otlp", &collector.url, "--trace-sample", "0"]).await;
    road(&client, &points[..1], &points[6..]).await;
    rig.proxy.take_calls();
    assert_eq!(
        ask(&client, traced(request(&points[..6], &points[6..], Accuracy::Road), true)).await.counts(),
        [2, 4, 6, 0]
    );
    server.stop().await;

    let children = ["limits cells=12", "l1 cells=12 hits=2", "l2 cells=10 hits=4", "engine cells=6"];
    assert_eq!(collector.outline()[1..], children.map(|child| format!("GetMatrix > {child}")));
    let context = format!("traceparent=00-{TRACE_ID}-{}-01", hex(&collector.spans()[4].span_id));
    assert!(matches!(&rig.proxy.take_calls()[..], [call] if call.ends_with(&context)));
}

#[tokio::test]
async fn a_refresh_is_a_trace_of_its_own_linked_to_the_request_that_set_it_off() {
    let (rig, points) = (Rig::start().await, MONACO.places(2, 2));
    let matrix = request(&points[..1], &points[1..], Accuracy::Road);
    let [origin, destination] = [0, 1].map(|at| Some(waypoint(points[at])));
    let route = GetRouteRequest { origin, destination, ..GetRouteRequest::default() };
    for method in ["GetMatrix", "GetRoute"] {
        let collector = Collector::start();
        let (mut server, client) = rig.replica(&["--otlp", &collector.url, "--ttl", "2s"]).await;
        eventually("a refresh", async || {
            match method {
                "GetMatrix" => _ = ask(&client, traced(matrix.clone(), true)).await,
                _ => _ = client.matrix_service().get_route(traced(route.clone(), true)).await.unwrap(),
            }
            (server.metric("hexmatrix_cache_refreshes_total", &[]).await > 0.0).then_some(())
        })
        .await;
        eventually("its export", async || collector.outline().contains(&" > refresh".into()).then_some(())).await;
        server.stop().await;

        let spans = collector.spans();
        let refresh = spans.iter().find(|span| span.name == "refresh").unwrap();
        let cause = spans.iter().find(|span| span.span_id == refresh.links[0].span_id).unwrap();
        assert_eq!((&*cause.name, &*hex(&refresh.links[0].trace_id)), (method, TRACE_ID));
        assert_ne!(refresh.trace_id, cause.trace_id);
        assert!(collector.outline().iter().any(|line| line.starts_with("refresh > engine")));
    }
}
