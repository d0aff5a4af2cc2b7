//! Rows in both tiers. In L2 a writer appends its entries, so writers never lose each other's.

use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::l1::Key;
use crate::row::Segment;
use crate::store::Write;
use crate::{Cache, Entry, Row, frame, now_ms};

/// The start that some keys share, such as a graph version and a profile.
#[derive(Clone)]
pub struct Space {
    name: Arc<str>,
    pub(crate) hash: u128,
}

impl Space {
    pub fn new(name: String) -> Self {
        Self { hash: Key::named(&name).0, name: name.into() }
    }

    pub fn key(&self, end: impl Display) -> String {
        format!("{}:{end}", self.name)
    }
}

/// Names a row within its space: as a number in L1, and as text in L2.
#[derive(Clone, Copy)]
pub struct RowKey<N> {
    pub number: u64,
    pub name: N,
}

/// When new entries go to L2.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Now,
    /// For rows that are mostly asked once, and would only fill Redis.
    WhenSeenAgain,
    Never,
}

pub struct Rows<T> {
    cache: Cache,
    /// No entry lives longer.
    longest_life_ms: u64,
    entry: PhantomData<fn(T) -> T>,
}

impl<T: Copy + Send + Sync + Serialize + DeserializeOwned + 'static> Rows<T> {
    pub fn new(cache: Cache, lifetime: Duration) -> Self {
        Self { cache, longest_life_ms: lifetime.mul_f32(1.15).as_millis() as u64, entry: PhantomData }
    }

    /// From L1, without counting as having seen the row again.
    pub fn peek(&self, space: &Space, key: RowKey<impl Display>) -> Option<Arc<Row<T>>> {
        self.cache.l1.get(Key(space.hash, key.number))
    }

    /// From L1.
    pub fn get(&self, space: &Space, key: RowKey<impl Display + Copy>) -> Option<Arc<Row<T>>> {
        let row = self.peek(space, key)?;
        if row.held_back.load(Relaxed) && row.held_back.swap(false, Relaxed) {
            self.append(space.key(key.name), &row.entries().collect::<Vec<_>>());
        }
        Some(row)
    }

    /// From L2, merged into L1. `None` where L2 has nothing.
    pub async fn fetch(&self, space: &Space, keys: &[RowKey<impl Display>]) -> Vec<Option<Arc<Row<T>>>> {
        let Some(l2) = &self.cache.l2 else { return vec![None; keys.len()] };
        let names: Vec<String> = keys.iter().map(|key| space.key(&key.name)).collect();
        let (values, now) = (l2.get(&names).await, now_ms());
        let merge = |((key, name), bytes): ((&RowKey<_>, String), Option<Vec<u8>>)| {
            let (segments, damaged) = frame::decode::<Segment<T>>(&name, &bytes?);
            if damaged.0 {
                // Whatever is appended after the damage could never be read.
                l2.write(Write::Delete(name));
            }
            let room = segments.iter().map(Segment::len).max().unwrap_or(0);
            let entries = segments.into_iter().flat_map(Segment::entries).filter(|entry| entry.expires_ms > now);
            Some(self.cache.l1.update(Key(space.hash, key.number), |old: Option<&Row<T>>| {
                let mut merged: Vec<_> = old.into_iter().flat_map(Row::entries).collect();
                let known = |entry: &Entry<T>| old.and_then(|old| old.get(entry.column, &mut 0));
                merged.extend(entries.filter(|entry| known(entry).is_none_or(|own| own.expires_ms < entry.expires_ms)));
                sized(Row::new(merged, room.max(old.map_or(0, Row::len)), now, false))
            }))
        };
        keys.iter().zip(names).zip(values).map(merge).collect()
    }

    /// Entries sorted by column are quickest to add and smallest in L2.
    pub fn add(&self, space: &Space, key: RowKey<impl Display>, entries: Vec<Entry<T>>, sharing: Sharing) {
        let l1_key = Key(space.hash, key.number);
        self.cache.l1.update(l1_key, |old: Option<&Row<T>>| {
            let is_new = old.is_none_or(|old| old.held_back.load(Relaxed));
            let held_back = sharing == Sharing::WhenSeenAgain && is_new && self.cache.has_l2();
            if sharing != Sharing::Never && !held_back && self.cache.has_l2() {
                self.append(space.key(&key.name), &entries);
            }
            let room = entries.len().max(old.map_or(0, Row::len));
            let merged = match old {
                Some(old) => old.entries().chain(entries).collect(),
                None => entries,
            };
            sized(Row::new(merged, room, now_ms(), held_back))
        });
    }

    fn append(&self, key: String, entries: &[Entry<T>]) {
        if let Some(l2) = &self.cache.l2 {
            let bytes = frame::encode(&key, &Segment::new(entries));
            l2.write(Write::Append { key, bytes, expires_ms: now_ms() + self.longest_life_ms });
        }
    }
}

fn sized<T: Copy>(row: Row<T>) -> (Row<T>, usize) {
    let bytes = row.bytes();
    (row, bytes)
}
