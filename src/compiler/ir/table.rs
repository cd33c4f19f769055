//! Dense side tables.

use std::ops::{Index, IndexMut};

use super::{Graph, NodeId};

/// A value for each node. Nodes that are made later have the default, too.
#[derive(Clone, Debug)]
pub struct NodeTable<T> {
    values: Vec<T>,
    default: T,
}

impl<T: Clone> NodeTable<T> {
    pub fn new(graph: &Graph, default: T) -> NodeTable<T> {
        NodeTable { values: vec![default.clone(); graph.id_limit()], default }
    }
}

impl<T> Index<NodeId> for NodeTable<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        self.values.get(node.index()).unwrap_or(&self.default)
    }
}

impl<T: Clone> IndexMut<NodeId> for NodeTable<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        if node.index() >= self.values.len() {
            self.values.resize(node.index() + 1, self.default.clone());
        }
        &mut self.values[node.index()]
    }
}
