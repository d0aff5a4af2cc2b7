//! One port's connections, from accepting them to asking their clients to leave.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::serve::Listener;
use futures::future::OptionFuture;
use http::{Request, Response};
use http_body::Body;
use hyper::body::Incoming;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use rustls::ServerConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tower::{BoxError, Service};

use crate::ListenError;
use crate::cork::Corked;
use crate::streams::Streams;

/// A silent connection is pinged this often, which frees what a vanished caller holds.
const KEEPALIVE: Duration = Duration::from_secs(60);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Port {
    listener: TcpListener,
    pub address: SocketAddr,
}

#[derive(Clone)]
pub struct Terms {
    pub tls: Option<Arc<ServerConfig>>,
    /// HTTP/2's receive window for the connection and for each stream.
    pub window_bytes: u32,
    pub max_age: Option<Duration>,
    pub closing: CancellationToken,
}

impl Port {
    pub async fn bind(flag: &'static str, address: SocketAddr) -> Result<Self, ListenError> {
        let bound = TcpListener::bind(address).await;
        let port = bound.and_then(|listener| Ok(Self { address: listener.local_addr()?, listener }));
        port.map_err(|source| ListenError { flag, address, source })
    }

    /// Returns once it is closing and its last connection has ended.
    pub async fn serve<S, B>(mut self, service: S, terms: Terms)
    where
        S: Service<Request<Incoming>, Response = Response<B>, Error = Infallible, Future: Send>,
        S: Clone + Send + 'static,
        B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
    {
        let connections = TaskTracker::new();
        while let Some((socket, _)) = terms.closing.run_until_cancelled(Listener::accept(&mut self.listener)).await {
            let (service, terms) = (service.clone(), terms.clone());
            _ = socket.set_nodelay(true);
            connections.spawn(async move {
                let Some(tls) = terms.tls.clone() else { return converse(socket, service, terms).await };
                if let Ok(Ok(socket)) = timeout(HANDSHAKE_TIMEOUT, TlsAcceptor::from(tls).accept(socket)).await {
                    converse(socket, service, terms).await;
                }
            });
        }
        // Otherwise new clients would connect, and wait in vain.
        drop(self.listener);
        connections.close();
        connections.wait().await;
    }
}

async fn converse<S, B>(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, service: S, terms: Terms)
where
    S: Service<Request<Incoming>, Response = Response<B>, Error = Infallible, Future: Send>,
    S: Clone + Send + 'static,
    B: Body<Data: Send, Error: Into<BoxError>> + Send + 'static,
{
    let (streams, socket) = (Streams::default(), Corked::new(socket));
    let mut protocol = Builder::new(streams.clone());
    protocol
        .http2()
        .timer(TokioTimer::new())
        .auto_date_header(false)
        .keep_alive_interval(KEEPALIVE)
        .max_concurrent_streams(None)
        .initial_connection_window_size(terms.window_bytes)
        .initial_stream_window_size(terms.window_bytes);
    let (io, service) = (TokioIo::new(socket.clone()), TowerToHyperService::new(service));
    let mut connection = pin!(protocol.serve_connection(io, service));
    let drive = |connection: Pin<&mut _>, context: &mut Context<'_>| {
        let has_ended = Future::poll(connection, context).is_ready();
        let has_failed = matches!(socket.poll_release(context), Poll::Ready(Err(_)));
        if has_ended || has_failed { Poll::Ready(()) } else { Poll::Pending }
    };
    tokio::select! {
        biased;
        () = streams.run_with(|context| drive(connection.as_mut(), context)) => return,
        () = terms.closing.cancelled() => {}
        Some(()) = OptionFuture::from(terms.max_age.map(sleep)) => {}
    }
    connection.as_mut().graceful_shutdown();
    streams.run_with(|context| drive(connection.as_mut(), context)).await;
}
