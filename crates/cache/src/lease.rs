//! Replicas take turns to load a key: one holds a short lease in L2, and the others wait for its value.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use crate::store::{LEASE, Store, Write};

/// A replica stops waiting for another's load after this long, even if the lease is still being renewed.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub enum Turn<'a, V> {
    /// Another replica's value, and its size in L2.
    Loaded(V, usize),
    /// There is no lease without L2, or after too long a wait.
    Ours(Option<Lease<'a>>),
}

/// Waits until the lease is free, or `read` accepts the key's value.
pub async fn take_turn<'a, V>(
    l2: Option<&'a dyn Store>,
    key: &'a str,
    read: impl Fn(&[u8]) -> Option<V>,
) -> Turn<'a, V> {
    let Some(l2) = l2 else { return Turn::Ours(None) };
    let (waiting_since, mut pause) = (Instant::now(), Duration::from_millis(2));
    loop {
        let leased = l2.lease(key).await;
        let (lease, bytes) = (leased.won.then(|| Lease { l2, key }), leased.value.unwrap_or_default());
        if let Some(value) = read(&bytes) {
            return Turn::Loaded(value, bytes.len());
        }
        if leased.won || waiting_since.elapsed() > LONGEST_WAIT {
            return Turn::Ours(lease);
        }
        sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}

/// Ends on drop, so a cancelled load frees the others at once. That is queued after the value's own write.
pub struct Lease<'a> {
    l2: &'a dyn Store,
    key: &'a str,
}

impl Lease<'_> {
    pub async fn keep(lease: Option<&Self>) -> Infallible {
        loop {
            sleep(LEASE / 3).await;
            lease.iter().for_each(|lease| lease.l2.write(Write::RenewLease(lease.key.into())));
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.l2.write(Write::EndLease(self.key.into()));
    }
}
