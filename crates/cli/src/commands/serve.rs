//! `hexmatrix serve`.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::ensure;
use bytesize::ByteSize;
use clap::value_parser;
use hexmatrix_server::{Capacity, Service, Settings};
use humantime::parse_duration;

use crate::access::AccessArgs;
use crate::telemetry::{self, TraceArgs};
use crate::wiring::ResolverArgs;

const EXAMPLES: &str = "\
Examples:
  hexmatrix serve
      The embedded engine, on a built-in map of Monaco.
  hexmatrix serve --map city.osm.pbf --profile car --profile bike
      The embedded engine, on your map.
  hexmatrix serve --map city.osm.pbf --engine osrm+http://127.0.0.1:5000 --redis redis://127.0.0.1
      OSRM's answers, from links and pairs that replicas share.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct ServeArgs {
    /// The gRPC port
    #[arg(long, default_value = "127.0.0.1:50051", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// The HTTP port: OSRM's API, health and metrics
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    http: SocketAddr,
    #[command(flatten)]
    pub resolver: ResolverArgs,
    #[command(flatten)]
    load: LoadArgs,
    #[command(flatten)]
    access: AccessArgs,
    #[command(flatten)]
    pub traces: TraceArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Load, start and stop")]
struct LoadArgs {
    /// Shed calls beyond this many
    #[arg(long, default_value_t = 4096, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    max_calls_in_flight: u32,
    /// Shed calls beyond this many cells being computed or buffered. One call counts for a million at most
    #[arg(long, default_value_t = 32_000_000, value_name = "COUNT", value_parser = value_parser!(u32).range(1..))]
    max_cells_in_flight: u32,
    /// HTTP/2's receive window for each connection and stream
    #[arg(long, default_value = "4MiB", value_name = "SIZE")]
    http2_window: ByteSize,
    /// Ask gRPC clients to connect again after this long, so that new replicas get calls. Open streams finish
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    max_connection_age: Option<Duration>,
    /// Report ready after this long even if the links are not yet in use
    #[arg(long, default_value = "5m", value_name = "TIME", value_parser = parse_duration)]
    ready_wait: Duration,
    /// After SIGTERM, report not ready but go on taking calls for this long
    #[arg(long, default_value = "0s", value_name = "TIME", value_parser = parse_duration)]
    stop_delay: Duration,
    /// Then give open calls this long to finish
    #[arg(long, default_value = "20s", value_name = "TIME", value_parser = parse_duration)]
    drain_timeout: Duration,
}

impl ServeArgs {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let settings = self.settings()?;
        let resolver = self.resolver.build().await?;
        let capacity = Capacity { calls: self.load.max_calls_in_flight, cells: self.load.max_cells_in_flight };
        hexmatrix_server::serve(Service::new(resolver.clone(), capacity), settings, stop_signal()?).await?;
        resolver.flush().await;
        Ok(ExitCode::SUCCESS)
    }

    /// Checks every flag that is not the resolver's.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let metrics = telemetry::record_metrics()?;
        let window_bytes = self.load.http2_window.as_u64();
        ensure!((64 << 10..=1 << 30).contains(&window_bytes), "--http2-window must be from 64KiB to 1GiB");
        if self.access.admits_anyone() && !(self.listen.ip().is_loopback() && self.http.ip().is_loopback()) {
            tracing::warn!("anyone who can reach this machine may ask for matrices; --caller requires tokens");
        }
        Ok(Settings {
            grpc: self.listen,
            http: self.http,
            tls: self.access.tls()?,
            access: self.access.access(&self.resolver.data_dir()?)?,
            trace_share: self.traces.share()?,
            metrics,
            window_bytes: window_bytes as u32,
            max_connection_age: self.load.max_connection_age,
            ready_wait: self.load.ready_wait,
            stop_delay: self.load.stop_delay,
            drain_timeout: self.load.drain_timeout,
        })
    }
}

#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
