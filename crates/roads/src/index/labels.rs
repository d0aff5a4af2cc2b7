//! The labels of one direction, in flat arrays. Nodes and hubs are numbered by rank.

use std::io;

use super::{Edge, Hierarchy, Overflow, UNREACHED, prefetch};
use crate::sections::{Reader, Writer, offsets_fit};

pub struct Labels {
    first: Vec<u32>,
    hubs: Vec<u32>,
    costs: Vec<u64>,
}

/// Hubs in rising order, each with its cost.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    hubs: &'a [u32],
    costs: &'a [u64],
}

impl Label<'_> {
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (usize, u64)> {
        self.hubs.iter().zip(self.costs).map(|(&hub, &cost)| (hub as usize, cost))
    }

    #[inline]
    pub fn prefetch(self) {
        prefetch(self.hubs);
        prefetch(self.costs);
    }

    /// The lightest path from this label's node to the other's, or `UNREACHED`.
    pub fn meet(self, other: Label) -> u64 {
        let (mut ours, mut theirs, mut best) = (0, 0, UNREACHED);
        while let (Some(&a), Some(&b)) = (self.hubs.get(ours), other.hubs.get(theirs)) {
            best = best.min(if a == b { self.costs[ours] + other.costs[theirs] } else { UNREACHED });
            ours += usize::from(a <= b);
            theirs += usize::from(b <= a);
        }
        best
    }
}

impl Labels {
    /// The outward and the inward labels, built from the top down.
    pub fn build(hierarchy: &Hierarchy) -> Result<[Self; 2], Overflow> {
        let nodes = hierarchy.rank.len();
        let mut by_rank = vec![0; nodes];
        hierarchy.rank.iter().enumerate().for_each(|(node, &rank)| by_rank[rank as usize] = node);
        // Untouched capacity costs nothing, whereas growing would copy the arrays and double the peak.
        let room = nodes * 120;
        let empty = || Self { first: vec![0], hubs: Vec::with_capacity(room), costs: Vec::with_capacity(room) };
        let (mut outward, mut inward) = (empty(), empty());
        let mut candidates = Candidates { costs: vec![UNREACHED; nodes], hubs: Vec::new() };
        for node in by_rank {
            outward.push(&hierarchy.outgoing[node], &hierarchy.rank, &inward, &mut candidates)?;
            inward.push(&hierarchy.incoming[node], &hierarchy.rank, &outward, &mut candidates)?;
        }
        Ok([outward, inward])
    }

    /// Adds the next node's label: its upward neighbours' hubs, less those that a higher hub reaches as cheaply.
    fn push(&mut self, upward: &[Edge], rank: &[u32], opposite: &Self, found: &mut Candidates) -> Result<(), Overflow> {
        for edge in upward {
            for (hub, cost) in self.of(rank[edge.node as usize]).entries() {
                if found.costs[hub] == UNREACHED {
                    found.hubs.push(hub as u32);
                }
                found.costs[hub] = found.costs[hub].min(cost + edge.cost);
            }
        }
        found.hubs.sort_unstable();
        for &hub in &found.hubs {
            let (cost, label) = (Overflow::check(found.costs[hub as usize])?, opposite.of(hub));
            // One neighbour's label is pruned already. The last entry of a label is its own node.
            let higher = label.entries().take(label.hubs.len() - 1);
            if upward.len() == 1 || !higher.into_iter().any(|(via, rest)| found.costs[via] + rest <= cost) {
                self.hubs.push(hub);
                self.costs.push(cost);
            }
        }
        found.hubs.drain(..).for_each(|hub| found.costs[hub as usize] = UNREACHED);
        self.hubs.push(self.nodes() as u32);
        self.costs.push(0);
        self.first.push(u32::try_from(self.hubs.len()).expect("under 50 GB of labels"));
        Ok(())
    }

    pub fn nodes(&self) -> usize {
        self.first.len() - 1
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.hubs[..]) + size_of_val(&self.costs[..])
    }

    #[inline]
    pub fn of(&self, node: u32) -> Label<'_> {
        let range = self.first[node as usize] as usize..self.first[node as usize + 1] as usize;
        Label { hubs: &self.hubs[range.clone()], costs: &self.costs[range] }
    }

    /// Starts loading what [`of`](Self::of) reads.
    #[inline]
    pub fn prefetch_bounds(&self, node: u32) {
        prefetch(&self.first[node as usize..][..1]);
    }

    pub fn write(&self, to: &mut Writer<impl io::Write>) -> io::Result<()> {
        to.put(&self.first)?;
        to.put(&self.hubs)?;
        to.put(&self.costs)
    }

    pub fn read(from: &mut Reader<impl io::Read>) -> io::Result<Self> {
        let labels = Self { first: from.take()?, hubs: from.take()?, costs: from.take()? };
        from.require(offsets_fit(&labels.first, labels.hubs.len()) && labels.hubs.len() == labels.costs.len())?;
        from.require((labels.hubs.iter().fold(0, |most, &hub| most.max(hub)) as usize) < labels.nodes())?;
        Ok(labels)
    }
}

/// The hubs of the label being built, with their costs in a table by hub.
struct Candidates {
    costs: Vec<u64>,
    hubs: Vec<u32>,
}
