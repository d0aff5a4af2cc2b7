//! Benchmarks of the real binary beside real OSRM, on Linux. Name some to run only those.
//!
//! `BENCH_MAP` is the .osm.pbf to use; the default is the built-in Monaco.

#[path = "../tests/support/mod.rs"]
mod support;

mod commands;
mod cores;
mod couriers;
mod demo;
mod dispatch;
mod geocoding;
mod growth;
mod load;
mod measure;
mod shapes;
mod traffic;
mod valhalla;

use std::path::PathBuf;

use hexmatrix_client::Client;
use hexmatrix_roads::Vehicle;

use crate::support::osrm::{Graph, Osrm};
use crate::support::server::Server;
use crate::support::streets::{MONACO_FILE, Streets};

pub struct Bench {
    streets: Streets,
    osrm: Osrm,
}

impl Bench {
    async fn start(map: PathBuf) -> Self {
        let osrm = Osrm::start(&Graph::of(&map), &["--max-table-size", "10000"]).await;
        Self { streets: Streets::of(&map, Vehicle::Car), osrm }
    }

    fn map(&self) -> &str {
        self.streets.file.to_str().unwrap()
    }

    /// In front of OSRM, with its links in use if the flags name a map.
    async fn server(&self, flags: &[&str]) -> (Server, Client) {
        measure::warmed(&[&["--engine", &self.osrm.flag()], flags].concat()).await
    }

    /// Its tiles are kept, so that only the first benchmark waits for them to be learnt.
    async fn with_links(&self) -> (Server, Client) {
        self.server(&["--map", self.map(), "--data-dir", concat!(env!("CARGO_TARGET_TMPDIR"), "/links")]).await
    }
}

#[tokio::main]
async fn main() {
    hexmatrix_upstream::install_tls_provider();
    let names: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_named = |name: &str| names.iter().any(|chosen| chosen == name);
    if is_named("demo") {
        return demo::run().await;
    }
    let bench = Bench::start(std::env::var_os("BENCH_MAP").map_or(MONACO_FILE.into(), PathBuf::from)).await;
    let is_due = |name: &str| is_named(name) || names.is_empty() && !["valhalla", "traffic", "growth"].contains(&name);
    macro_rules! run {
        ($($module:ident::$name:ident),*) => { $(if is_due(stringify!($name)) {
            println!("\n## {}\n", stringify!($name));
            $module::$name(&bench).await;
        })* };
    }
    run!(shapes::shapes, shapes::interfaces, shapes::tracing, dispatch::dispatch, dispatch::stadium, dispatch::redis);
    run!(commands::commands, cores::cores, load::overload, load::fairness, geocoding::geocoding);
    run!(valhalla::valhalla, traffic::traffic, growth::growth);
}
