//! Global code motion: a block and a place in it for each floating node.

use super::ir::{BlockId, Cfg, NodeId};

#[derive(Clone, Debug)]
pub struct Schedule {
    pub cfg: Cfg,
    /// By [`BlockId::index`].
    pub blocks: Vec<ScheduledBlock>,
}

#[derive(Clone, Debug, Default)]
pub struct ScheduledBlock {
    pub phis: Vec<NodeId>,
    /// In order of execution, from the node that begins the block to the one that ends it. The parameters that are
    /// used directly follow the start. Phis, constants, conditions and states are not listed.
    pub nodes: Vec<NodeId>,
}

impl Schedule {
    pub fn phis(&self, block: BlockId) -> &[NodeId] {
        &self.blocks[block.index()].phis
    }

    pub fn nodes(&self, block: BlockId) -> &[NodeId] {
        &self.blocks[block.index()].nodes
    }
}
