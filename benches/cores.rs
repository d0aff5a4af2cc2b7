//! How one large matrix scales from one core to two, in-process.

use std::sync::Arc;
use std::time::Instant;

use futures::StreamExt;
use hexmatrix_engine::{Local, Located};
use hexmatrix_key::Rect;
use hexmatrix_roads::{MapFile, Model, RoadMap, Vehicle};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use crate::Bench;
use crate::measure::percentiles;
use crate::shapes::questions;

const SIDE: usize = 5000;

fn confine_all_threads(cores: &CpuSet) {
    for thread in std::fs::read_dir("/proc/self/task").unwrap() {
        let id = thread.unwrap().file_name().to_str().unwrap().parse().unwrap();
        // A thread may have ended since.
        _ = sched_setaffinity(Pid::from_raw(id), cores);
    }
}

pub async fn cores(bench: &Bench) {
    let map = RoadMap::import(&MapFile::Path(bench.map().into()), &[]).unwrap();
    let router = Arc::new(Model { vehicle: Vehicle::Car, drives_left: false }.router(&map).unwrap());
    let (local, (origins, destinations)) =
        (Local { router, snap_limit_m: 1000.0 }, questions(bench, SIDE, SIDE).remove(0));
    let allowed = sched_getaffinity(None).unwrap();
    let matrix = async || {
        let whole = Rect::whole(SIDE, SIDE);
        let [from, to] = local.locate_ends(&origins, &destinations).await;
        let blocks = local.blocks(Located::of(whole.rows, &from), Located::of(whole.columns, &to));
        assert_eq!(blocks.fold(0, async |cells, (block, _)| cells + block.cells()).await, SIDE * SIDE);
    };
    let seconds_on = async |count: usize| {
        let mut cores = CpuSet::new();
        (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).take(count).for_each(|core| cores.set(core));
        confine_all_threads(&cores);
        // Threads that were confined to one core take a while to spread out again.
        matrix().await;
        let began = Instant::now();
        matrix().await;
        began.elapsed().as_secs_f64()
    };
    // This starts the pool while it still sees every core.
    matrix().await;
    let mut runs = Vec::new();
    for _ in 0..50 {
        runs.push([seconds_on(1).await, seconds_on(2).await]);
    }
    confine_all_threads(&allowed);
    let [one, two] = [0, 1].map(|at| 1000.0 * percentiles(runs.iter().map(|run| run[at]))[0]);
    println!("{SIDE} x {SIDE}: {one:.0} ms on one core and {two:.0} ms on two, {:.2}x", one / two);
}
