//! Too much work, and large work beside small.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hexmatrix_client::Client;
use hexmatrix_proto::Accuracy;

use crate::Bench;
use crate::measure::{at_rate, drain, header, latencies, percentiles, warmed};
use crate::shapes::{questions, requests};
use crate::support::proxy::{Fault, Proxy};
use crate::support::stream::request;

/// A proxy slows OSRM to about 80 calls a second, so that one machine can offer ten times as many.
pub async fn overload(bench: &Bench) {
    let proxy = Proxy::before(&bench.osrm.url).await;
    proxy.inject(Fault::Slow(Duration::from_millis(50)));
    let (_server, client) = warmed(&["--engine", &proxy.flag(), "--engine-calls", "4"]).await;
    let points = bench.streets.vehicles(6000, 1);
    let mut misses = points.windows(2).map(|ends| request(&ends[..1], &ends[1..], Accuracy::Road));
    let hit = misses.next().unwrap();
    drain(&client, hit.clone()).await.unwrap();

    header("Misses offered a second | Answered a second | Shed | p99 of hits, none failing");
    for per_second in [80, 800] {
        let (began, offered) =
            (Instant::now(), at_rate(&client, misses.by_ref().take(per_second * 5), per_second as f64));
        let (calls, hits) = tokio::join!(offered, at_rate(&client, vec![hit.clone(); 500], 100.0));
        let answered =
            calls.iter().filter(|(outcome, _)| outcome.is_ok()).count() as f64 / began.elapsed().as_secs_f64();
        let is_shed = |status: &tonic::Status| status.code() == tonic::Code::ResourceExhausted;
        let shed = 100 * calls.iter().filter(|(outcome, _)| outcome.as_ref().is_err_and(is_shed)).count() / calls.len();
        println!("| {per_second} | {answered:.0} | {shed}% | {:.2} ms |", latencies(hits)[2]);
    }
}

/// The medians of seven alternating rounds.
pub async fn fairness(bench: &Bench) {
    let (server, client) = bench.with_links().await;
    let small = requests(&questions(bench, 30, 1), Accuracy::Road);
    let large = requests(&questions(bench, 10_000, 10_000), Accuracy::Road).remove(0);
    let dispatch = async || latencies(at_rate(&client, small.iter().cycle().take(2500).cloned(), 500.0).await);
    let is_over = AtomicBool::new(false);
    // A planner would be on another machine, so here its reading takes only what processor time is left.
    let plan = || {
        rustix::process::setpriority_process(Some(rustix::thread::gettid()), 19).unwrap();
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let (planner, began, mut matrices) =
                (Client::connect(&server.grpc_url).await.unwrap(), Instant::now(), 0.0);
            while !is_over.load(Relaxed) {
                drain(&planner, large.clone()).await.unwrap();
                matrices += 1.0;
            }
            began.elapsed().as_secs_f64() / matrices
        })
    };
    let mut rounds = Vec::new();
    for _ in 0..7 {
        let alone = dispatch().await;
        is_over.store(false, Relaxed);
        rounds.push(std::thread::scope(|scope| {
            let planner = scope.spawn(plan);
            let beside = tokio::task::block_in_place(|| tokio::runtime::Handle::current().block_on(dispatch()));
            is_over.store(true, Relaxed);
            ([alone, beside], planner.join().unwrap())
        }));
    }
    let median = |setup: usize| [0, 1, 2].map(|at| percentiles(rounds.iter().map(|round| round.0[setup][at]))[0]);
    let (alone, beside, seconds) = (median(0), median(1), percentiles(rounds.iter().map(|round| round.1))[0]);
    header("30 x 1, 500 a second | p50 | p95 | p99");
    for (name, [p50, p95, p99]) in
        [("Alone".into(), alone), (format!("Beside 10,000 x 10,000, each in {seconds:.2} s"), beside)]
    {
        println!("| {name} | {p50:.2} ms | {p95:.2} ms | {p99:.2} ms |");
    }
}
