//! The command line from start to end, and each profile of the embedded engine.

use std::fmt::Write;
use std::process::Stdio;
use std::time::Instant;

use hexmatrix_key::Point;

use crate::Bench;
use crate::measure::{header, percentiles};
use crate::support::server::hexmatrix;

fn points_csv(points: &[Point]) -> String {
    let row = |(id, point): (usize, &Point)| format!("{id},{},{}\n", point.position.lat(), point.position.lon());
    "id,lat,lon\n".to_owned() + &String::from_iter(points.iter().enumerate().map(row))
}

pub async fn commands(bench: &Bench) {
    let (folder, (server, _)) = (tempfile::tempdir().unwrap(), bench.with_links().await);
    let points = bench.streets.places(10_000, 1);
    let mut trips = "origin,destination\n".to_owned();
    (0..100_000).for_each(|trip| writeln!(trips, "{},{}", trip % 10_000, trip * 7919 % 9973).unwrap());
    std::fs::write(folder.path().join("trips.csv"), trips).unwrap();
    for count in [10, 1000, 10_000] {
        std::fs::write(folder.path().join(format!("{count}.csv")), points_csv(&points[..count])).unwrap();
    }
    let [from, to] = [0, 1].map(|at| format!("{},{}", points[at].position.lat(), points[at].position.lon()));
    let route = format!("route {from} {to}");
    let commands = [
        "matrix 10.csv",
        "matrix 1000.csv",
        "matrix 1000.csv 10000.csv",
        "matrix 1000.csv 10000.csv --wide duration",
        "matrix 1000.csv --accuracy hex",
        "nearest 10000.csv 1000.csv -k 10",
        "pairs trips.csv 10000.csv",
        &route,
    ];
    let own = |profile| vec!["--map", bench.map(), "--profile", profile];
    let ways = [own("car"), own("bike"), own("foot"), vec!["--server", &server.grpc_url]];
    header("Command | Car | Bike | Foot | A server with links");
    for words in commands {
        print!("| `{}` |", if words == route { "route" } else { words });
        for flags in &ways {
            let mut times = Vec::new();
            // The median leaves out a first run that prepares the map or fills a cache.
            for _ in 0..3 {
                let (mut command, began) = (hexmatrix(folder.path()), Instant::now());
                command.args(words.split(' ')).args(flags).stdout(Stdio::null()).stderr(Stdio::null());
                assert!(command.status().await.unwrap().success(), "{words}");
                times.push(1000.0 * began.elapsed().as_secs_f64());
            }
            print!(" {:.0} ms |", percentiles(times)[0]);
        }
        println!();
    }
}
