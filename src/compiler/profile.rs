//! The compiler's copy of what the interpreter saw.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::DeoptReason;
use super::host::ClassId;
use crate::classfile::bytecode::Bci;

#[derive(Clone, Debug, Default)]
pub struct MethodProfile {
    pub invocations: u32,
    /// Whether the method has run enough for a count of zero to mean "not expected".
    pub is_mature: bool,
    pub sites: FxHashMap<Bci, SiteProfile>,
    /// The instructions at which an exception was thrown or arrived from a callee.
    pub exceptions: Vec<Bci>,
    /// The speculations that have failed, by the position that their guards gave. None may be made again.
    pub failures: Vec<(Bci, DeoptReason)>,
}

#[derive(Clone, Debug)]
pub enum SiteProfile {
    Branch {
        taken: u32,
        not_taken: u32,
    },
    /// A count for each case in order, then one for the default.
    Switch(Vec<u32>),
    /// A call without dispatch.
    Call {
        count: u32,
    },
    /// The receivers of a virtual or interface call, the operands of `checkcast` and `instanceof`, or the arrays
    /// of `aastore`.
    Types(TypeProfile),
}

#[derive(Clone, Debug, Default)]
pub struct TypeProfile {
    /// The first few classes seen, the most frequent first.
    pub classes: SmallVec<(ClassId, u32), 4>,
    /// How many objects had some other class.
    pub others: u32,
    pub saw_null: bool,
}

/// The addresses of a method's profile. [`abi`](super::abi) says what is there.
#[derive(Clone, Debug)]
pub struct Counters {
    pub invocations: i32,
    pub iterations: i32,
    /// For each instruction that has a [`SiteProfile`], in order, its type profile or the first of its counts.
    pub sites: Vec<(Bci, i32)>,
}

impl MethodProfile {
    pub fn has_failed(&self, bci: Bci, reason: DeoptReason) -> bool {
        self.failures.contains(&(bci, reason))
    }
}
