//! The tiered cache: L1 in memory, L2 in Redis. It knows nothing of roads.
//!
//! A [`Shelf`] holds whole values, and [`Rows`] hold many small values under one key. Concurrent misses share a load
//! through the shelf or through [`Flights`]. A tier that fails is a miss and never an error.

mod flights;
mod folder;
mod frame;
mod l1;
mod lease;
mod lifetime;
mod redis;
mod row;
mod rows;
mod shelf;
mod store;

use std::path::PathBuf;
use std::sync::Arc;

pub use flights::{Flight, Flights, Grid};
pub use lifetime::{JITTER, STALE_MS, expiry_ms, now_ms, refresh_horizon_ms};
pub use redis::{InvalidRedisUrl, RedisAddress, RedisSettings};
pub use row::{Entry, Row};
pub use rows::{RowKey, Rows, Sharing, Space};
pub use shelf::{Found, Lifetime, Shelf, Tier};

use crate::l1::L1;
use crate::store::Store;

#[derive(Clone)]
pub struct Cache {
    l1: L1,
    l2: Option<Arc<dyn Store>>,
}

impl Cache {
    pub fn in_memory(l1_bytes: u64) -> Self {
        Self { l1: L1::new(l1_bytes), l2: None }
    }

    /// Waits briefly for Redis. If it is not there, it is taken up whenever it comes.
    pub async fn with_redis(self, settings: RedisSettings) -> Result<Self, InvalidRedisUrl> {
        Ok(Self { l2: Some(Arc::new(redis::Redis::start(settings).await?)), ..self })
    }

    /// The same cache, but with files in place of Redis if it has none. For a few large values that outlive a restart.
    pub fn or_folder(&self, path: PathBuf) -> Self {
        let l2 = self.l2.clone().unwrap_or_else(|| Arc::new(folder::Folder::open(path)));
        Self { l1: self.l1.clone(), l2: Some(l2) }
    }

    pub fn has_l2(&self) -> bool {
        self.l2.is_some()
    }

    /// Raises a number that all replicas share to at least `floor`, and returns it. Without L2, returns `floor`.
    pub async fn raise(&self, key: &str, floor: u64) -> u64 {
        match &self.l2 {
            Some(l2) => l2.raise(key, floor).await.unwrap_or(floor),
            None => floor,
        }
    }

    /// Waits, for a bounded time, until the writes queued so far have reached L2.
    pub async fn flush(&self) {
        if let Some(l2) = &self.l2 {
            l2.flush().await;
        }
    }

    /// Tries a write and a read. `None` without L2.
    pub async fn check(&self) -> Option<Result<(), String>> {
        Some(self.l2.as_ref()?.raise("hexmatrix:check", 0).await.map(drop))
    }

    pub fn l1_bytes(&self) -> u64 {
        self.l1.bytes()
    }
}

/// Reads bytes as a row and as a whole value from L2.
#[cfg(fuzzing)]
pub fn fuzz(bytes: &[u8]) {
    let segments = frame::decode::<row::Segment<(u32, u32, [u8; 3])>>("key", bytes).0;
    let row = Row::new(segments.into_iter().flat_map(row::Segment::entries).collect(), 0, now_ms(), false);
    assert!(row.entries().all(|entry| row.get(entry.column, &mut 0) == Some(entry)));
    frame::decode::<shelf::Stamped<(String, Vec<Option<f32>>)>>("key", bytes);
}
