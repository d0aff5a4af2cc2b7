//! The graph that the index searches: one node per place, and more where a ban needs to remember the way there.

use hexmatrix_key::Leg;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Costs, Link, Place};

pub const NO_NODE: u32 = u32::MAX;

pub struct Graph {
    pub place_of_node: Vec<Place>,
    /// By place, the node that a trip starts at and the node that it ends at.
    pub departure: Vec<u32>,
    pub arrival: Vec<u32>,
    /// The leg is `None` on the free step to a place's arrival node.
    pub edges: Vec<(u32, u32, Option<Leg>)>,
}

/// Where the items of each group start, for items sorted by group.
pub fn offsets(groups: usize, group_of_each: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut first = vec![0; groups + 1];
    group_of_each.for_each(|group| first[group as usize + 1] += 1);
    for group in 0..groups {
        first[group + 1] += first[group];
    }
    first
}

impl Graph {
    pub fn new(costs: &Costs) -> Self {
        let places = costs.starts.len();
        let mut graph = Self {
            place_of_node: Vec::new(),
            departure: vec![NO_NODE; places],
            arrival: Vec::new(),
            edges: Vec::new(),
        };
        let starts = (0..places as u32).map(Place).filter(|place| costs.starts[place.index()].is_some());
        for place in starts.chain(costs.links.iter().flat_map(|link| [link.from, link.to])) {
            if graph.departure[place.index()] == NO_NODE {
                graph.departure[place.index()] = graph.add_node(place);
            }
        }
        graph.arrival = graph.departure.clone();
        graph.add_links(costs);
        graph
    }

    fn add_node(&mut self, place: Place) -> u32 {
        self.place_of_node.push(place);
        self.place_of_node.len() as u32 - 1
    }

    /// A trip that has followed the start of a ban is at a shadow of its place, which lacks the ban's last link.
    fn add_links(&mut self, costs: &Costs) {
        let bans: FxHashSet<&[Place]> = costs.bans.iter().map(Vec::as_slice).collect();
        let mut shadows: FxHashMap<&[Place], u32> = FxHashMap::default();
        let mut shadows_by_place: FxHashMap<Place, Vec<(&[Place], u32)>> = FxHashMap::default();
        for history in costs.bans.iter().flat_map(|ban| (2..ban.len()).map(|length| &ban[..length])) {
            let place = history[history.len() - 1];
            if self.departure[place.index()] != NO_NODE && !shadows.contains_key(history) {
                if self.arrival[place.index()] == self.departure[place.index()] {
                    self.arrival[place.index()] = self.add_node(place);
                    self.edges.push((self.departure[place.index()], self.arrival[place.index()], None));
                }
                let shadow = self.add_node(place);
                self.edges.push((shadow, self.arrival[place.index()], None));
                shadows.insert(history, shadow);
                shadows_by_place.entry(place).or_default().push((history, shadow));
            }
        }
        let mut run = Vec::new();
        for &Link { from, to, leg } in &costs.links {
            let fresh = (std::slice::from_ref(&from), self.departure[from.index()]);
            for (history, tail) in shadows_by_place.get(&from).into_iter().flatten().copied().chain([fresh]) {
                run.clear();
                run.extend(history.iter().chain([&to]));
                let mut suffixes = (0..run.len() - 1).map(|skipped| &run[skipped..]);
                if !suffixes.clone().any(|suffix| bans.contains(suffix)) {
                    let head = suffixes.find_map(|suffix| shadows.get(suffix)).unwrap_or(&self.departure[to.index()]);
                    self.edges.push((tail, *head, Some(leg)));
                }
            }
        }
    }
}
