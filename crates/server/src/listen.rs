//! The two ports, from opening to draining.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hexmatrix_proto::matrix_service_server::SERVICE_NAME;
use metrics_exporter_prometheus::PrometheusHandle;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic_health::ServingStatus;
use tower::Layer;

use crate::gate::Gate;
use crate::port::{Port, Terms};
use crate::{Access, Service, Tls, grpc, web};

pub struct Settings {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
    pub tls: Option<Tls>,
    pub access: Access,
    /// The share of requests to trace, if traces are exported.
    pub trace_share: Option<f64>,
    pub metrics: PrometheusHandle,
    /// HTTP/2's receive window for each connection and stream.
    pub window_bytes: u32,
    pub max_connection_age: Option<Duration>,
    /// The longest wait for links before the server calls itself ready.
    pub ready_wait: Duration,
    /// How long it goes on taking calls once it has reported that it is no longer ready.
    pub stop_delay: Duration,
    pub drain_timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}; choose another address with {flag}")]
pub struct ListenError {
    pub(crate) flag: &'static str,
    pub(crate) address: SocketAddr,
    pub(crate) source: io::Error,
}

/// Serves until `stop` resolves, then lets open calls finish for a bounded time.
pub async fn serve(
    service: Arc<Service>,
    settings: Settings,
    stop: impl Future<Output = ()>,
) -> Result<(), ListenError> {
    let grpc_port = Port::bind("--listen", settings.grpc).await?;
    let http_port = Port::bind("--http", settings.http).await?;
    let (grpc_address, http_address) = (grpc_port.address, http_port.address);
    let is_exposed = !(grpc_address.ip().is_loopback() && http_address.ip().is_loopback());
    let gate = Gate::new(settings.access, is_exposed, settings.trace_share);
    let (reporter, health) = tonic_health::server::health_reporter();
    let (readiness, is_ready) = watch::channel(false);
    let report = async |is_ready| {
        readiness.send_replace(is_ready);
        let status = if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing };
        reporter.set_service_status("", status).await;
        reporter.set_service_status(SERVICE_NAME, status).await;
    };
    report(service.resolver.is_ready()).await;
    let closing = CancellationToken::new();

    let terms = |tls, max_age| Terms { tls, window_bytes: settings.window_bytes, max_age, closing: closing.clone() };
    let (grpc_tls, http_tls) = settings.tls.as_ref().map(|tls| (tls.grpc.clone(), tls.http.clone())).unzip();
    let grpc = grpc::with_reflection(grpc::routes(&service)).add_service(health).prepare();
    let grpc = grpc_port.serve(gate.layer(Status::into_http).layer(grpc), terms(grpc_tls, settings.max_connection_age));
    let http = web::routes(&service, settings.metrics, is_ready);
    let http = http_port.serve(gate.layer(web::refusal).layer(http), terms(http_tls, None));

    let life = async {
        let scheme = if settings.tls.is_some() { "https" } else { "http" };
        tracing::info!("listening: gRPC on {scheme}://{grpc_address} and HTTP on {scheme}://{http_address}");
        let become_ready = async {
            if timeout(settings.ready_wait, links_in_use(&service)).await.is_err() {
                tracing::warn!("ready without links, since --ready-wait has passed");
            }
            report(true).await;
            std::future::pending::<()>().await;
        };
        tokio::select! { () = stop => {}, () = become_ready => {} }
        tracing::info!("stopping");
        report(false).await;
        sleep(settings.stop_delay).await;
        closing.cancel();
        sleep(settings.drain_timeout).await;
        tracing::warn!("ending the calls that are still open, since --drain-timeout has passed");
    };
    tokio::select! { _ = futures::future::join(grpc, http) => {}, () = life => {} }
    Ok(())
}

async fn links_in_use(service: &Service) {
    while !service.resolver.is_ready() {
        sleep(Duration::from_millis(100)).await;
    }
}
