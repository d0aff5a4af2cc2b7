//! Which parts of a network can be entered and left.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed};

use crate::graph::Graph;
use crate::{Costs, Lines, Place, Role};

/// A part of the network with less road than this, counting each direction, is a trap and not an island.
const SMALLEST_ISLAND_M: f32 = 3000.0;

/// The graph, and its sets of nodes that all reach each other.
fn components(graph: &Graph) -> (DiGraph<(), ()>, Vec<Vec<NodeIndex>>) {
    let mut nodes = DiGraph::with_capacity(graph.place_of_node.len(), graph.edges.len());
    graph.place_of_node.iter().for_each(|_| _ = nodes.add_node(()));
    nodes.extend_with_edges(graph.edges.iter().map(|&(tail, head, _)| (tail, head)));
    let components = kosaraju_scc(&nodes);
    (nodes, components)
}

/// By place, whether it is cut off from every sizeable part of the network in one direction or both.
pub(crate) fn traps(graph: &Graph, lines: &Lines) -> Vec<bool> {
    let (_, components) = components(graph);
    let place = |node: &NodeIndex| graph.place_of_node[node.index()];
    let length_m = |nodes: &Vec<_>| nodes.iter().map(|node| lines.length_m(place(node).piece())).sum::<f32>();
    let cyclic = || components.iter().filter(|nodes| nodes.len() > 1);
    let enough_m = cyclic().map(length_m).fold(0.0, f32::max).min(SMALLEST_ISLAND_M);
    let mut traps = vec![true; graph.departure.len()];
    for node in cyclic().filter(|nodes| length_m(nodes) >= enough_m).flatten() {
        traps[place(node).index()] = false;
    }
    traps
}

/// Places that all reach each other.
pub type Part = Vec<Place>;

pub struct Reach {
    /// The largest part.
    pub mainland: Part,
    /// By [`Role`]: the parts with no way to the mainland, and those with no way from it.
    pub cut_off: [Vec<Part>; 2],
}

impl Reach {
    pub fn of(costs: &Costs) -> Self {
        let graph = Graph::new(costs);
        let (nodes, components) = components(&graph);
        let Some(largest) = components.iter().max_by_key(|component| component.len()) else {
            return Self { mainland: Vec::new(), cut_off: Default::default() };
        };
        let part = |component: &Vec<NodeIndex>, role: Role| -> Part {
            let ends = if role == Role::Origin { &graph.departure } else { &graph.arrival };
            let places = component.iter().map(|node| (graph.place_of_node[node.index()], node.index() as u32));
            let own = places.filter(|&(place, node)| ends[place.index()] == node);
            own.map(|(place, _)| place).filter(|place| costs.starts[place.index()].is_some()).collect()
        };
        let (mut backward, mut forward) = (Dfs::new(Reversed(&nodes), largest[0]), Dfs::new(&nodes, largest[0]));
        while backward.next(Reversed(&nodes)).is_some() {}
        while forward.next(&nodes).is_some() {}
        let cut_off = [(Role::Origin, backward), (Role::Destination, forward)].map(|(role, search)| {
            let unreached = components.iter().filter(|component| !search.discovered[component[0].index()]);
            unreached.map(|component| part(component, role)).filter(|part| !part.is_empty()).collect()
        });
        Self { mainland: part(largest, Role::Origin), cut_off }
    }
}
