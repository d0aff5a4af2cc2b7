//! A cached batch beside asking a local Nominatim.

use std::time::Instant;

use futures::{StreamExt, stream};
use hexmatrix_proto::geocode_result::Tier;

use crate::Bench;
use crate::support::geocoder::{address, batch};
use crate::support::nominatim::Nominatim;
use crate::support::redis::Redis;
use crate::support::server::Server;

const STREETS: [&str; 10] = [
    "Rue Grimaldi",
    "Avenue de la Costa",
    "Boulevard des Moulins",
    "Rue du Gabian",
    "Avenue Albert II",
    "Boulevard d'Italie",
    "Avenue Princesse Grace",
    "Rue Princesse Caroline",
    "Boulevard du Jardin Exotique",
    "Avenue de Fontvieille",
];
const ADDRESSES: usize = 1000;
const CALLS_AT_ONCE: usize = 8;
const RUNS: usize = 5;
const LEAST_SPEED_UP: f64 = 200.0;

pub async fn geocoding(_: &Bench) {
    let (nominatim, redis, folder) = (Nominatim::start().await, Redis::start().await, tempfile::tempdir().unwrap());
    let texts = Vec::from_iter((0..ADDRESSES).map(|at| format!("{} {}, Monaco", at / 10 + 1, STREETS[at % 10])));
    let flags = [&nominatim.flag(), "--redis", &redis.url, "--data-dir", folder.path().to_str().unwrap()];
    let seconds = async |server: &Server, tier: Tier| {
        let (client, addresses) = (server.client().await, texts.iter().map(address).collect());
        let started = Instant::now();
        let results = batch(&client, addresses).await;
        let seconds = started.elapsed().as_secs_f64();
        assert!(results.iter().all(|result| result.tier() == tier && result.r#match.is_some()));
        seconds
    };

    // This also warms Nominatim up for its own turn.
    let mut server = Server::start(&flags).await;
    let first = seconds(&server, Tier::Provider).await;
    server.stop().await;
    let direct = ask_directly(&nominatim, &texts).await;
    let [mut store, mut l2, mut l1] = [const { Vec::new() }; 3];
    for _ in 0..RUNS {
        redis.run::<()>("FLUSHALL").await;
        for (times, tier) in [(&mut store, Tier::Store), (&mut l2, Tier::L2)] {
            let mut server = Server::start(&flags).await;
            times.push(seconds(&server, tier).await);
            l1.push(seconds(&server, Tier::L1).await);
            server.stop().await;
        }
    }
    let [store, l2, l1] = [store, l2, l1].map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("| {ADDRESSES} distinct addresses | Time | Times as fast |\n|---|---|---|");
    for (way, time) in [("Nominatim", direct), ("First time", first), ("SQLite", store), ("Redis", l2), ("Memory", l1)]
    {
        println!("| {way} | {:.1} ms | {:.1} |", time * 1000.0, direct / time);
    }
    assert!(direct / l1.max(l2) >= LEAST_SPEED_UP);
}

async fn ask_directly(nominatim: &Nominatim, texts: &[String]) -> f64 {
    let (client, started) = (reqwest::Client::builder().no_proxy().build().unwrap(), Instant::now());
    let ask = async |text: &String| {
        let parameters = [("q", text.as_str()), ("format", "jsonv2"), ("limit", "1")];
        let url = url::Url::parse_with_params(&format!("{}/search", nominatim.url), parameters).unwrap();
        assert!(client.get(url).send().await.unwrap().text().await.unwrap().contains("place_rank"));
    };
    stream::iter(texts).for_each_concurrent(CALLS_AT_ONCE, ask).await;
    started.elapsed().as_secs_f64()
}
