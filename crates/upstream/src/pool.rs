//! The addresses of one service, and the choice between them.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use tower::retry::budget::{Budget, TpsBudget};
use url::Url;

use crate::{Address, Error, Reply, Request};

const RESOLVE_EVERY: Duration = Duration::from_secs(5);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub struct Settings {
    /// For one attempt. A caller with an earlier deadline drops the call, which ends it.
    pub timeout: Duration,
    /// Calls in flight to each address, and how many of them may be bulk.
    pub calls: usize,
    pub bulk_calls: usize,
    /// The share of the time in which a background call may be in flight, above 0 and up to 1.
    pub background_share: f32,
    /// Further attempts after a failure. Zero for a service that counts or bills each call.
    pub retries: u32,
    /// Refuse urgent calls that would queue for long.
    pub sheds: bool,
    /// Bypass any proxy, and balance over every address that a host name has.
    pub direct: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let timeout = Duration::from_secs(30);
        Self { timeout, calls: 16, bulk_calls: 1, background_share: 0.5, retries: 2, sheds: true, direct: true }
    }
}

pub struct Upstream {
    /// The label of its metrics.
    name: String,
    urls: Vec<Url>,
    settings: Settings,
    addresses: ArcSwap<Vec<Arc<Address>>>,
    /// Retries may add a fifth to the calls, so that they never bury a server that is struggling.
    budget: TpsBudget,
    seconds: metrics::Histogram,
}

impl Upstream {
    pub async fn start(name: &str, urls: Vec<Url>, settings: Settings) -> Result<Arc<Self>, Error> {
        let budget = TpsBudget::new(Duration::from_secs(10), 20, 0.2);
        let seconds = metrics::histogram!("hexmatrix_upstream_call_seconds", "upstream" => name.to_owned());
        let upstream =
            Arc::new(Self { name: name.into(), urls, settings, addresses: ArcSwap::default(), budget, seconds });
        upstream.resolve().await?;
        if upstream.settings.direct && upstream.urls.iter().any(|url| url.domain().is_some()) {
            tokio::spawn(keep_resolving(Arc::downgrade(&upstream)));
        }
        Ok(upstream)
    }

    pub fn addresses(&self) -> Arc<Vec<Arc<Address>>> {
        self.addresses.load_full()
    }

    pub fn is_up(&self) -> bool {
        self.addresses.load().iter().any(|address| address.is_up())
    }

    /// Sends to the least loaded address. `read` makes sense of the reply; its error counts as the server's failure.
    pub async fn call<T>(&self, request: &Request, read: impl Fn(Reply) -> Result<T, String>) -> Result<T, Error> {
        self.budget.deposit();
        let (mut failed, mut retries_left): (Vec<Arc<Address>>, _) = (Vec::new(), self.settings.retries);
        loop {
            let address = self.choose(&failed).inspect_err(|error| self.count(error.label()))?;
            let pass = address.gate.enter(request.priority, self.settings.sheds).await;
            let _pass = pass.inspect_err(|error| self.count(error.label()))?;
            let error = match self.attempt(&address, request, self.settings.timeout, &read).await {
                Ok(value) => {
                    address.record(None, false);
                    return Ok(value);
                }
                Err(Error::Closed) if request.may_be_too_long() => return Err(Error::Closed),
                Err(error) => error,
            };
            address.record(Some(&error), matches!(error, Error::Unreachable(_)) && self.addresses.load().len() > 1);
            let has_other = self.addresses.load().iter().any(|other| other.is_up() && !Arc::ptr_eq(other, &address));
            // A server that took the whole timeout will take it again.
            let is_hopeless = matches!(error, Error::Timeout(_)) && !has_other;
            if retries_left == 0 || is_hopeless || !self.budget.withdraw() {
                return Err(error);
            }
            retries_left -= 1;
            failed.push(address.clone());
        }
    }

    /// Asks one address, past its queue and its breaker. The outcome decides at once whether it is in use.
    pub async fn probe<T>(
        &self,
        address: &Address,
        request: &Request,
        read: impl Fn(Reply) -> Result<T, String>,
    ) -> Result<T, Error> {
        let outcome = self.attempt(address, request, PROBE_TIMEOUT.min(self.settings.timeout), &read).await;
        // A server that is busy with bulk calls may be slow to answer a probe.
        let is_busy = matches!(outcome, Err(Error::Timeout(_))) && address.gate.has_bulk_call();
        if !is_busy {
            address.record(outcome.as_ref().err(), true);
        }
        outcome
    }

    async fn attempt<T>(
        &self,
        address: &Address,
        request: &Request,
        timeout: Duration,
        read: &impl Fn(Reply) -> Result<T, String>,
    ) -> Result<T, Error> {
        let started = Instant::now();
        let mut reply = address.send(request, timeout).await;
        // A server may close a kept-alive connection just as we reuse it; OSRM does so after 512 requests. Balancing
        // wears all connections evenly, so the next one may be at its end too.
        for _ in 0..self.settings.retries * 2 {
            if matches!(reply, Err(Error::Closed)) {
                reply = address.send(request, timeout).await;
            }
        }
        let outcome = reply.and_then(|reply| read(reply).map_err(Error::Garbled));
        self.seconds.record(started.elapsed());
        self.count(outcome.as_ref().map_or_else(Error::label, |_| "ok"));
        outcome
    }

    fn count(&self, outcome: &'static str) {
        metrics::counter!("hexmatrix_upstream_calls_total", "upstream" => self.name.clone(), "outcome" => outcome)
            .increment(1);
    }

    fn choose(&self, failed: &[Arc<Address>]) -> Result<Arc<Address>, Error> {
        let addresses = self.addresses.load();
        let has_failed = |address: &Arc<Address>| failed.iter().any(|other| Arc::ptr_eq(other, address));
        let up = addresses.iter().filter(|address| address.is_up());
        if let Some(best) = up.min_by_key(|address| (has_failed(address), address.gate.load(), fastrand::u8(..))) {
            return Ok(best.clone());
        }
        let mut cause = Error::Unreachable("its name has no address".into());
        for address in addresses.iter() {
            match address.claim_trial() {
                Ok(()) => return Ok(address.clone()),
                Err(error) => cause = error,
            }
        }
        Err(Error::Down(Box::new(cause)))
    }

    async fn resolve(&self) -> Result<(), Error> {
        let mut found = Vec::new();
        for url in &self.urls {
            found.push(match url.domain().filter(|_| self.settings.direct) {
                None => Some(BTreeSet::from([None])),
                Some(name) => {
                    let sockets = tokio::net::lookup_host((name, url.port_or_known_default().unwrap_or(80))).await;
                    sockets.ok().map(|sockets| sockets.map(Some).collect())
                }
            });
        }
        self.adopt(found)
    }

    /// Takes the sockets found for each URL. Addresses that stay keep their connections and their health, and a name
    /// that failed to resolve keeps those it had.
    fn adopt(&self, found: Vec<Option<BTreeSet<Option<SocketAddr>>>>) -> Result<(), Error> {
        let (known, mut addresses) = (self.addresses(), Vec::new());
        for (url, sockets) in self.urls.iter().zip(found) {
            let own = || known.iter().filter(|address| address.url == *url);
            for socket in sockets.unwrap_or_else(|| own().map(|address| address.socket).collect()) {
                addresses.push(match own().find(|address| address.socket == socket) {
                    Some(address) => address.clone(),
                    None => Arc::new(Address::new(url.clone(), socket, &self.settings)?),
                });
            }
        }
        self.addresses.store(Arc::new(addresses));
        Ok(())
    }
}

async fn keep_resolving(upstream: Weak<Upstream>) {
    loop {
        tokio::time::sleep(RESOLVE_EVERY).await;
        let Some(upstream) = upstream.upgrade() else { return };
        if let Err(error) = upstream.resolve().await {
            tracing::warn!(upstream = upstream.name, "cannot use a new address: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It answers with its own address.
    async fn server() -> SocketAddr {
        let port = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let socket = port.local_addr().unwrap();
        tokio::spawn(axum::serve(port, axum::Router::new().fallback(socket.to_string())).into_future());
        socket
    }

    #[tokio::test]
    async fn calls_follow_a_name_as_its_addresses_change() {
        let (old, new) = (server().await, server().await);
        let upstream = Upstream::start("test", vec!["http://localhost".parse().unwrap()], Settings::default());
        let (upstream, request) = (upstream.await.unwrap(), Request::get("/".into(), Default::default()));
        let changes =
            [(Some(vec![old]), vec![old]), (Some(vec![old, new]), vec![old, new]), (Some(vec![new]), vec![new])];
        for (found, wanted) in changes.into_iter().chain([(None, vec![new])]) {
            upstream.adopt(vec![found.map(|sockets| sockets.into_iter().map(Some).collect())]).unwrap();
            let mut reached = BTreeSet::<SocketAddr>::new();
            for _ in 0..40 {
                let read = |reply: Reply| Ok(String::from_utf8(reply.body).unwrap().parse().unwrap());
                reached.insert(upstream.call(&request, read).await.unwrap());
            }
            assert_eq!(reached, BTreeSet::from_iter(wanted));
        }
    }
}
