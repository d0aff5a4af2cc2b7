//! A row: small values by column, each with its own expiry.

use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use crate::STALE_MS;

/// A row grows to this, or to the most that was added to it at once. Then the entries nearest their expiry are dropped.
const USUAL_ROOM: usize = 8192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<T> {
    pub column: u64,
    pub expires_ms: u64,
    pub value: T,
}

#[derive(Clone, Copy)]
struct Slot<T> {
    column: u64,
    /// After the row's `base_ms`.
    expires_ms: u32,
    value: T,
}

pub struct Row<T> {
    base_ms: u64,
    /// Sorted by column.
    slots: Box<[Slot<T>]>,
    /// Set while the row waits to be seen again before it goes to L2.
    pub(crate) held_back: AtomicBool,
}

impl<T: Copy> Row<T> {
    /// Of several entries for one column, the last stays. Those too old to serve even as stale are dropped.
    pub(crate) fn new(mut entries: Vec<Entry<T>>, room: usize, now_ms: u64, held_back: bool) -> Self {
        let (base_ms, room) = (now_ms.saturating_sub(STALE_MS), room.max(USUAL_ROOM));
        entries.retain(|entry| entry.expires_ms > base_ms);
        entries.sort_by_key(|entry| entry.column);
        entries.dedup_by(|later, kept| {
            let repeats = later.column == kept.column;
            if repeats {
                *kept = *later;
            }
            repeats
        });
        if entries.len() > room {
            entries.sort_by_key(|entry| std::cmp::Reverse(entry.expires_ms));
            entries.truncate(room);
            entries.sort_unstable_by_key(|entry| entry.column);
        }
        let slot = |entry: &Entry<T>| {
            let expires_ms = u32::try_from(entry.expires_ms - base_ms).unwrap_or(u32::MAX);
            Slot { column: entry.column, expires_ms, value: entry.value }
        };
        Self { base_ms, slots: entries.iter().map(slot).collect(), held_back: held_back.into() }
    }

    #[inline]
    fn entry(&self, slot: &Slot<T>) -> Entry<T> {
        Entry { column: slot.column, expires_ms: self.base_ms + u64::from(slot.expires_ms), value: slot.value }
    }

    /// The entry even if it has expired. `hint` is where the column was in the row before: rows that were written
    /// together have the same columns, so there is seldom anything to search.
    #[inline]
    pub fn get(&self, column: u64, hint: &mut u32) -> Option<Entry<T>> {
        if self.slots.get(*hint as usize).is_none_or(|slot| slot.column != column) {
            *hint = self.slots.binary_search_by_key(&column, |slot| slot.column).ok()? as u32;
        }
        Some(self.entry(&self.slots[*hint as usize]))
    }

    /// Brings into the processor's cache what lookups with these hints will read. A loop that does nothing else has
    /// many reads under way at once, which takes a fraction of the time.
    pub fn preload(&self, hints: &[u32]) {
        let columns = if hints.len() * 4 > self.slots.len() {
            self.slots.iter().step_by(2).fold(0, |bits, slot| bits | slot.column)
        } else {
            hints.iter().filter_map(|&hint| self.slots.get(hint as usize)).fold(0, |bits, slot| bits | slot.column)
        };
        std::hint::black_box(columns);
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Entry<T>> {
        self.slots.iter().map(|slot| self.entry(slot))
    }

    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.slots)
    }
}

/// What one write adds to a row in L2. Numbers are differences, which postcard keeps short.
#[derive(Serialize, Deserialize)]
pub(crate) struct Segment<T> {
    last_expiry_ms: u64,
    /// The step from the column before, the time by which it expires before the last, and the value.
    entries: Vec<(u64, u64, T)>,
}

impl<T: Copy> Segment<T> {
    pub fn new(entries: &[Entry<T>]) -> Self {
        let (last_expiry_ms, mut previous) = (entries.iter().map(|entry| entry.expires_ms).max().unwrap_or(0), 0);
        let encode = |entry: &Entry<T>| {
            let step = entry.column.wrapping_sub(std::mem::replace(&mut previous, entry.column));
            (step, last_expiry_ms - entry.expires_ms, entry.value)
        };
        Self { last_expiry_ms, entries: entries.iter().map(encode).collect() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<T>> {
        self.entries.into_iter().scan(0_u64, move |column, (step, earlier_ms, value)| {
            *column = column.wrapping_add(step);
            Some(Entry { column: *column, expires_ms: self.last_expiry_ms.saturating_sub(earlier_ms), value })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: u64 = 10 * STALE_MS;

    #[test]
    fn each_entry_keeps_its_own_expiry_and_the_latest_write_wins() {
        let entry = |column, expires_ms, value| Entry { column, expires_ms, value };
        let written =
            [entry(9, NOW + 5, 'a'), entry(2, NOW + 900, 'b'), entry(9, NOW + 1, 'c'), entry(4, NOW / 2, 'd')];
        let row = Row::new(Segment::new(&written).entries().collect(), 0, NOW, false);
        assert_eq!(
            [2, 9, 4, 5].map(|column| row.get(column, &mut 0)),
            [Some(written[1]), Some(written[2]), None, None]
        );
    }

    #[test]
    fn a_full_row_keeps_its_freshest_entries() {
        let entries = (0..10_000).map(|column| Entry { column, expires_ms: NOW + column, value: () });
        let row = Row::new(entries.collect(), 0, NOW, false);
        assert!(row.entries().map(|entry| entry.column).eq(10_000 - USUAL_ROOM as u64..10_000));
    }
}
