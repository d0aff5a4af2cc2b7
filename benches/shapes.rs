//! Server CPU per request beside OSRM's, for ordinary and awkward shapes and through each interface.

use std::time::Instant;

use hexmatrix_key::{Point, polyline};
use hexmatrix_proto::{
    Accuracy, GetMatrixRequest, GetNearestRequest, GetPairsRequest, GetRouteRequest, GetTableRequest,
};

use crate::Bench;
use crate::measure::{IN_FLIGHT, cost, drain, header, matrix_cost, percentiles, warmed};
use crate::support::collector::Collector;
use crate::support::redis::Redis;
use crate::support::stream::{request, waypoint};
use crate::support::streets::ocean;

type Question = (Vec<Point>, Vec<Point>);

/// Vehicles and orders. Small shapes lie within a district, as in dispatch.
pub fn questions(bench: &Bench, height: usize, width: usize) -> Vec<Question> {
    let mut fixes = bench.streets.fixes(1);
    let mut question = || {
        let count = height + width;
        let exact = if count <= 200 { fixes.in_a_district(count, 2500.0) } else { fixes.anywhere(count) };
        let mut origins: Vec<Point> = exact.into_iter().map(|point| fixes.blurred(point)).collect();
        let destinations = origins.split_off(height).into_iter().map(Point::without_heading).collect();
        (origins, destinations)
    };
    (0..(20_000 / (height + width)).clamp(1, 2000)).map(|_| question()).collect()
}

pub fn requests(questions: &[Question], accuracy: Accuracy) -> Vec<GetMatrixRequest> {
    questions.iter().map(|(origins, destinations)| request(origins, destinations, accuracy)).collect()
}

/// A path and query that both servers take.
fn table_target(origins: &[Point], destinations: &[Point]) -> String {
    let points = || origins.iter().chain(destinations);
    let line: String =
        url::form_urlencoded::byte_serialize(polyline::encode(points().map(|point| point.position), 6).as_bytes())
            .collect();
    let bearings =
        Vec::from_iter(points().map(|point| point.heading.map_or(String::new(), |it| format!("{},45", it.degrees()))))
            .join(";");
    let [sources, targets] = [0..origins.len(), origins.len()..points().count()]
        .map(|all| Vec::from_iter(all.map(|at| at.to_string())).join(";"));
    let options = "annotations=duration,distance&generate_hints=false&skip_waypoints=true";
    format!(
        "/table/v1/driving/polyline6({line})?bearings={bearings}&sources={sources}&destinations={targets}&{options}"
    )
}

/// In parts of at most 2,000 points, since a URL has its limits.
async fn table_cpu_ms(url: &str, pids: &[u32], questions: &[Question]) -> f64 {
    let parts = |(origins, destinations): &Question| -> Vec<String> {
        let tiles =
            origins.chunks(1000).flat_map(|from| destinations.chunks(1000).map(move |to| table_target(from, to)));
        tiles.map(|target| format!("{url}{target}")).collect()
    };
    let (http, urls) = (reqwest::Client::new(), questions.iter().map(parts).collect::<Vec<_>>());
    let call = async |number: usize| {
        for url in &urls[number % urls.len()] {
            // OSRM drops a connection after 512 requests.
            let mut reply = http.get(url).send().await;
            for _ in 0..IN_FLIGHT {
                reply = if reply.is_err() { http.get(url).send().await } else { reply };
            }
            reply.unwrap().error_for_status().unwrap().bytes().await.unwrap();
        }
    };
    cost(pids, call).await.cpu_ms
}

pub async fn shapes(bench: &Bench) {
    let redis = Redis::start().await;
    let (embedded, links) = (warmed(&["--map", bench.map()]).await, bench.with_links().await);
    let (l1, l2) =
        (bench.server(&["--l1-size", "500MB"]).await, bench.server(&["--redis", &redis.url, "--l1-size", "1B"]).await);
    let setups = [
        (&embedded, Accuracy::Road),
        (&links, Accuracy::Road),
        (&l1, Accuracy::Road),
        (&l2, Accuracy::Road),
        (&links, Accuracy::Hex),
    ];
    let sizes = [(1, 1), (30, 1), (100, 100), (1000, 1000), (1, 25_000), (25_000, 1)];
    let mut shapes =
        Vec::from(sizes.map(|(height, width)| (format!("{height} x {width}"), questions(bench, height, width))));
    let (origins, destinations) = questions(bench, 1000, 1000).remove(0);
    shapes.push(("1000 x 1000, all alike".into(), vec![(vec![origins[0]; 1000], vec![destinations[0]; 1000])]));
    let spoilt = |points: &[Point]| points.iter().step_by(2).flat_map(|&point| [point, ocean()]).collect();
    shapes.push(("1000 x 1000, half bad".into(), vec![(spoilt(&origins), spoilt(&destinations))]));

    header("Shape | OSRM | Embedded | Links | L1 hits | L2 hits | HEX hits");
    for (name, mut questions) in shapes {
        let osrm_ms = table_cpu_ms(&bench.osrm.url, &[bench.osrm.process.pid()], &questions).await;
        print!("| {name} | {osrm_ms:.2} ms |");
        for (number, ((server, client), accuracy)) in setups.iter().enumerate() {
            let is_hits = number >= 2;
            if is_hits {
                // Rows with a heading are kept from Redis until L1 has seen them twice, and one setup has no L1.
                questions.truncate(if questions[0].0.len() < 1000 { 10 } else { 1 });
                questions.iter_mut().flat_map(|question| &mut question.0).for_each(|point| point.heading = None);
            }
            let requests = requests(&questions, *accuracy);
            for request in requests.iter().filter(|_| is_hits) {
                drain(client, request.clone()).await.unwrap();
            }
            // Writes to Redis are queued.
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            let ours =
                matrix_cost(&[server.pid(), bench.osrm.process.pid(), redis.process.pid()], client, &requests).await;
            print!(" {:.1}x |", osrm_ms / ours.cpu_ms);
        }
        println!();
    }
}

pub async fn interfaces(bench: &Bench) {
    let (server, client) = bench.with_links().await;
    let pids = [server.pid(), bench.osrm.process.pid()];
    header("Shape | OSRM | /table | GetTable | GetMatrix | GetMatrix a second");
    for (height, width) in [(1, 1), (30, 1), (100, 100)] {
        let questions = questions(bench, height, width);
        let requests = requests(&questions, Accuracy::Road);
        let osrm_ms = table_cpu_ms(&bench.osrm.url, &pids[1..], &questions).await;
        let http_ms = table_cpu_ms(&server.http_url, &pids, &questions).await;
        let table = |number: usize| GetTableRequest { matrix: Some(requests[number % requests.len()].clone()) };
        let unary =
            cost(&pids, async |number| _ = client.matrix_service().get_table(table(number)).await.unwrap()).await;
        let stream = matrix_cost(&pids, &client, &requests).await;
        let [http, table, matrix] = [http_ms, unary.cpu_ms, stream.cpu_ms].map(|ms| osrm_ms / ms);
        println!(
            "| {height} x {width} | {osrm_ms:.2} ms | {http:.1}x | {table:.1}x | {matrix:.1}x | {:.0} |",
            stream.per_second
        );
    }

    let ((drivers, order), mut service) = (questions(bench, 5000, 1).remove(0), client.matrix_service());
    let nearest = GetNearestRequest { matrix: Some(request(&drivers, &order, Accuracy::Road)), k: 10, direction: 0 };
    let matrix = Some(request(&drivers, &drivers, Accuracy::Road));
    let pairs =
        GetPairsRequest { matrix, origin_indexes: (0..5000).collect(), destination_indexes: (0..5000).rev().collect() };
    let route = |number: usize| GetRouteRequest {
        origin: Some(waypoint(drivers[number])),
        destination: Some(waypoint(order[0])),
        ..Default::default()
    };
    println!();
    header("Call | Median time");
    median_ms("The nearest 10 of 5,000", async |_| _ = service.get_nearest(nearest.clone()).await.unwrap()).await;
    median_ms("5,000 chosen pairs", async |_| _ = service.get_pairs(pairs.clone()).await.unwrap()).await;
    median_ms("A route, missed", async |number| _ = service.get_route(route(number)).await.unwrap()).await;
    median_ms("A route, cached", async |number| _ = service.get_route(route(number)).await.unwrap()).await;
}

async fn median_ms(name: &str, mut call: impl AsyncFnMut(usize)) {
    let mut times = Vec::new();
    for number in 0..50 {
        let began = Instant::now();
        call(number).await;
        times.push(1000.0 * began.elapsed().as_secs_f64());
    }
    println!("| {name} | {:.2} ms |", percentiles(times)[0]);
}

/// Throughput with 1% of requests traced, as a share of that with none, in ten alternating runs.
pub async fn tracing(bench: &Bench) {
    let collector = Collector::start();
    let traced = warmed(&["--map", bench.map(), "--otlp", &collector.url, "--trace-sample", "0.01"]).await;
    let (plain, requests) = (warmed(&["--map", bench.map()]).await, requests(&questions(bench, 30, 1), Accuracy::Road));
    let rate =
        async |(server, client): &(crate::Server, _)| matrix_cost(&[server.pid()], client, &requests).await.per_second;
    let mut shares = Vec::new();
    for _ in 0..10 {
        shares.push(100.0 * rate(&traced).await / rate(&plain).await);
    }
    println!("30 x 1 with a 1% sample: {:.1}% of the throughput without tracing", percentiles(shares)[0]);
}
