//! The batch read-through for whole values: L1, then L2, then a loader that runs once for all who wait.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::{BoxFuture, WeakShared};
use futures::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::Instrument;

use crate::flights::{SharedTask, share};
use crate::l1::Key;
use crate::lease::{self, Lease, Turn};
use crate::store::Write;
use crate::{Cache, STALE_MS, expiry_ms, frame, now_ms, refresh_horizon_ms};

const HANDOFF: Lifetime = Lifetime::Final(Duration::from_secs(2));
const MOST_REFRESHES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Lifetime {
    /// With jitter and early refresh, and served stale from L1 while the loader fails.
    Renewable(Duration),
    /// Exactly this long, then a miss: for failures, and for values whose end is fixed elsewhere.
    Final(Duration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    L1,
    L2,
    Loader,
}

#[derive(Clone, Debug)]
pub struct Found<V> {
    pub value: V,
    pub tier: Tier,
    /// Expired, and served because the loader failed.
    pub stale: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stamped<V> {
    expires_ms: u64,
    /// Zero for a final value.
    lifetime_ms: u64,
    load_ms: u64,
    value: V,
}

type Loaded<V, E> = Result<Found<V>, E>;
type Loads<V, E> = Mutex<FxHashMap<Key, WeakShared<BoxFuture<'static, Option<Loaded<V, E>>>>>>;

/// The key alone must decide the value. Values are cloned for each reader, so put large ones in an `Arc`.
#[derive(Clone)]
pub struct Shelf<V, E> {
    cache: Cache,
    loads: Arc<Loads<V, E>>,
    refreshes: Arc<tokio::sync::Semaphore>,
}

impl<V, E> Shelf<V, E>
where
    V: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
    E: Clone + Send + Sync + 'static,
{
    pub fn new(cache: Cache) -> Self {
        Self { cache, loads: Arc::default(), refreshes: Arc::new(tokio::sync::Semaphore::new(MOST_REFRESHES)) }
    }

    /// Yields each key's index and value as it resolves: the hits first, after one read of L2, then the loads, of
    /// which `parallel` run at a time.
    ///
    /// A cached value that `accept` rejects is a miss. A loader's error is passed on and never cached.
    pub fn read_through<A, L, F>(
        &self,
        keys: Vec<String>,
        parallel: usize,
        accept: A,
        load: L,
    ) -> impl Stream<Item = (usize, Loaded<V, E>)> + Send + use<V, E, A, L, F>
    where
        A: Fn(usize, &V) -> bool + Send + Sync + 'static,
        L: Fn(usize) -> F + Send + Sync + 'static,
        F: Future<Output = Result<(V, Lifetime), E>> + Send + 'static,
    {
        let (shelf, accept) = (self.clone(), Arc::new(accept));
        let start = async move {
            let cached = shelf.look(&keys, &*accept).await;
            let (mut hits, mut misses, now) = (Vec::new(), Vec::new(), now_ms());
            let acceptor = move |index: usize| {
                let accept = accept.clone();
                move |value: &V| accept(index, value)
            };
            for (index, (key, cached)) in keys.into_iter().zip(cached).enumerate() {
                let Some((stamped, tier)) = cached else {
                    misses.push((index, key));
                    continue;
                };
                if stamped.expires_ms < refresh_horizon_ms(now, stamped.load_ms, stamped.lifetime_ms) {
                    shelf.refresh(key, stamped.expires_ms, acceptor(index), load(index));
                }
                hits.push((index, Ok(Found { value: stamped.value.clone(), tier, stale: false })));
            }
            let loads = misses.into_iter().map(move |(index, key)| {
                let (shelf, accept, load) = (shelf.clone(), acceptor(index), load(index));
                async move { (index, shelf.load_or_stale(key, accept, load).await) }
            });
            stream::iter(hits).chain(stream::iter(loads).buffer_unordered(parallel))
        };
        stream::once(start).flatten()
    }

    /// The fresh values of both tiers, for callers that load in batches of their own and then [`put`](Self::put).
    pub async fn peek(&self, keys: &[String]) -> Vec<Option<V>> {
        let cached = self.look(keys, &|_, _| true).await;
        cached.into_iter().map(|cached| cached.map(|(stamped, _)| stamped.value.clone())).collect()
    }

    /// Like [`peek`](Self::peek), with each value's tier, and without the values that `accept` rejects.
    pub async fn cached(&self, keys: &[String], accept: impl Fn(usize, &V) -> bool + Sync) -> Vec<Option<Found<V>>> {
        let found =
            |(stamped, tier): (Arc<Stamped<V>>, Tier)| Found { value: stamped.value.clone(), tier, stale: false };
        self.look(keys, &accept).await.into_iter().map(|cached| cached.map(found)).collect()
    }

    pub fn put(&self, key: &str, value: V, lifetime: Lifetime) {
        let stamped = stamp(value, lifetime, Duration::ZERO);
        let bytes = self.write_l2(key, &stamped);
        self.keep(key, stamped, bytes);
    }

    /// Removes a value from this replica's L1 and from L2.
    pub fn forget(&self, key: &str) {
        self.cache.l1.remove(Key::named(key));
        self.cache.l2.iter().for_each(|l2| l2.write(Write::Delete(key.into())));
    }

    /// Runs `load` on one replica only, and hands its value to those that ask at the same time. Nothing is kept.
    pub async fn hand_off(&self, key: &str, load: impl Future<Output = Result<V, E>>) -> Loaded<V, E> {
        let load = async { Ok((load.await?, HANDOFF)) };
        let (stamped, tier, _) = self.leased(key, |stamped| stamped.expires_ms > now_ms(), load).await?;
        Ok(Found { value: stamped.value, tier, stale: false })
    }

    async fn look(
        &self,
        keys: &[String],
        accept: &(impl Fn(usize, &V) -> bool + Sync),
    ) -> Vec<Option<(Arc<Stamped<V>>, Tier)>> {
        let now = now_ms();
        let usable = |index: usize, stamped: &Stamped<V>| stamped.expires_ms > now && accept(index, &stamped.value);
        let local = |(index, key): (usize, &String)| {
            Some((self.cache.l1.get(Key::named(key)).filter(|stamped| usable(index, stamped))?, Tier::L1))
        };
        let mut found: Vec<_> = keys.iter().enumerate().map(local).collect();
        let missing: Vec<usize> = (0..keys.len()).filter(|&index| found[index].is_none()).collect();
        if let Some(l2) = self.cache.l2.as_ref().filter(|_| !missing.is_empty()) {
            let names: Vec<String> = missing.iter().map(|&index| keys[index].clone()).collect();
            for (index, bytes) in missing.into_iter().zip(l2.get(&names).await) {
                let (key, bytes) = (&keys[index], bytes.unwrap_or_default());
                let stamped = frame::decode(key, &bytes).0.pop().filter(|stamped| usable(index, stamped));
                found[index] = stamped.map(|stamped| (self.keep(key, stamped, bytes.len()), Tier::L2));
            }
        }
        found
    }

    async fn load_or_stale(
        &self,
        key: String,
        accept: impl Fn(&V) -> bool + Clone + Send + Sync + 'static,
        load: impl Future<Output = Result<(V, Lifetime), E>> + Send + 'static,
    ) -> Loaded<V, E> {
        let l1_key = Key::named(&key);
        let loaded = self.shared_load(key, now_ms(), accept.clone(), load).await.expect("a loader panicked");
        loaded.or_else(|error| {
            let recent = |old: &Arc<Stamped<V>>| old.lifetime_ms > 0 && old.expires_ms + STALE_MS > now_ms();
            let old = self.cache.l1.get(l1_key).filter(|old| recent(old) && accept(&old.value)).ok_or(error)?;
            Ok(Found { value: old.value.clone(), tier: Tier::L1, stale: true })
        })
    }

    fn refresh(
        &self,
        key: String,
        old_expiry_ms: u64,
        accept: impl Fn(&V) -> bool + Send + Sync + 'static,
        load: impl Future<Output = Result<(V, Lifetime), E>> + Send + 'static,
    ) {
        let Ok(permit) = self.refreshes.clone().try_acquire_owned() else { return };
        let span = tracing::info_span!(parent: None, "refresh");
        span.follows_from(tracing::Span::current());
        let refresh = span.in_scope(|| self.shared_load(key, old_expiry_ms, accept, load));
        metrics::counter!("hexmatrix_cache_refreshes_total").increment(1);
        tokio::spawn(async move { (refresh.await, permit) }.instrument(span));
    }

    /// Any value that outlives `outlives_ms` will do instead of loading.
    fn shared_load(
        &self,
        key: String,
        outlives_ms: u64,
        accept: impl Fn(&V) -> bool + Send + Sync + 'static,
        load: impl Future<Output = Result<(V, Lifetime), E>> + Send + 'static,
    ) -> SharedTask<Loaded<V, E>> {
        let (l1_key, shelf, mut loads) = (Key::named(&key), self.clone(), self.loads.lock());
        if let Some(running) = loads.get(&l1_key).and_then(WeakShared::upgrade).filter(|task| task.peek().is_none()) {
            return running;
        }
        let task = share(async move {
            let usable = |stamped: &Stamped<V>| stamped.expires_ms > outlives_ms && accept(&stamped.value);
            // The caller missed, then another's load stored the value and ended, and then the caller got here.
            if let Some(stamped) = shelf.cache.l1.get(l1_key).filter(|stamped| usable(stamped)) {
                return Ok(Found { value: stamped.value.clone(), tier: Tier::L1, stale: false });
            }
            let (stamped, tier, bytes) = shelf.leased(&key, usable, load).await?;
            Ok(Found { value: shelf.keep(&key, stamped, bytes).value.clone(), tier, stale: false })
        });
        // Ended loads are swept whenever the table would otherwise grow.
        if loads.len() == loads.capacity() {
            loads.retain(|_, task| task.upgrade().is_some());
            let running = loads.len();
            loads.reserve(running);
        }
        loads.extend(task.downgrade().map(|weak| (l1_key, weak)));
        task
    }

    /// Loads under a lease and writes to L2, or waits for the replica that holds the lease. Also gives the size.
    async fn leased(
        &self,
        key: &str,
        usable: impl Fn(&Stamped<V>) -> bool,
        load: impl Future<Output = Result<(V, Lifetime), E>>,
    ) -> Result<(Stamped<V>, Tier, usize), E> {
        let read = |bytes: &[u8]| frame::decode(key, bytes).0.pop().filter(&usable);
        let lease = match lease::take_turn(self.cache.l2.as_deref(), key, read).await {
            Turn::Loaded(stamped, bytes) => return Ok((stamped, Tier::L2, bytes)),
            Turn::Ours(lease) => lease,
        };
        let started = Instant::now();
        let (value, lifetime) = tokio::select! {
            loaded = load => loaded?,
            never = Lease::keep(lease.as_ref()) => match never {},
        };
        let stamped = stamp(value, lifetime, started.elapsed());
        let bytes = self.write_l2(key, &stamped);
        Ok((stamped, Tier::Loader, bytes))
    }

    fn write_l2(&self, key: &str, stamped: &Stamped<V>) -> usize {
        let bytes = frame::encode(key, stamped);
        let size = bytes.len();
        if let Some(l2) = &self.cache.l2 {
            l2.write(Write::Set { key: key.into(), bytes, expires_ms: stamped.expires_ms });
        }
        size
    }

    fn keep(&self, key: &str, stamped: Stamped<V>, encoded_bytes: usize) -> Arc<Stamped<V>> {
        let stamped = Arc::new(stamped);
        self.cache.l1.put(Key::named(key), stamped.clone(), size_of::<Stamped<V>>() + encoded_bytes * 3 / 2);
        stamped
    }
}

fn stamp<V>(value: V, lifetime: Lifetime, load_time: Duration) -> Stamped<V> {
    let (expires_ms, lifetime_ms) = match lifetime {
        Lifetime::Renewable(about) => (expiry_ms(about), about.as_millis() as u64),
        Lifetime::Final(exactly) => (now_ms() + exactly.as_millis() as u64, 0),
    };
    Stamped { expires_ms, lifetime_ms, load_ms: load_time.as_millis() as u64, value }
}
