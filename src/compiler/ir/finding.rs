//! What phases have found out, kept for [`remarks`](crate::compiler::remarks) if anyone has asked for those.

use super::{Graph, Op, Position};
use crate::compiler::host::ClassId;

#[derive(Clone, Copy, Debug)]
pub enum Finding {
    /// Escape analysis has tracked the allocation here, which ran this often for each entry of the code.
    Tracked {
        class: ClassId,
        frequency: f32,
    },
    /// The object allocated here must exist for this user. It is `held` if the user takes one that refers to it.
    Escapes {
        user: Op,
        at: Position,
        held: bool,
    },
    /// The optional phases are left out.
    OverBudget,
    LockElided,
    LockMerged,
    RangeCheckHoisted,
    Vectorized {
        lanes: u32,
    },
    NotVectorized {
        reason: &'static str,
        frequency: f32,
    },
}

impl Graph<'_> {
    pub fn note(&mut self, position: Position, finding: Finding) {
        if let Some(findings) = &mut self.findings {
            findings.push((position, finding));
        }
    }
}
