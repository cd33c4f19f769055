//! The intermediate representation: a sea of nodes in the manner of Graal.
//!
//! Nodes with effects, guards and mutable loads are *fixed*: each has a predecessor and successors in the control
//! flow. Pure values *float*, are value-numbered, and get a place only from the schedule. Each [`Op`] lists its inputs.
//! Two kinds of input carry no value:
//!
//! - An **anchor** is a fixed node that the user must not rise above: the check that makes it safe. A `Guard` or a
//!   `Begin` stands for its own condition alone, so its users may follow that condition to wherever it is shown.
//! - A **state** is the [`Op::FrameState`] to deoptimize to, always the last input. Since its creation nothing has
//!   happened that could not be done again, so several guards may share one.
//!
//! A successor of a control split is a `Begin` or a `Catch`, and a predecessor of a merge is an `End`, so there are no
//! critical edges. Loops are reducible.
//!
//! # What the back end sees
//!
//! Lowering and scheduling remove the ops marked *high-level*. All others remain, with these guarantees:
//!
//! - The kind of a value is [`Graph::kind`]: int, long, float, double or reference. Classes and methods are ints. An
//!   `Uncompress` is the only wide reference; it is only ever the base of an access, and never enters a phi.
//! - Constants, conditions and states are in no block. A user materializes a constant, evaluates a `Compare` and
//!   describes a state where it needs them, and their inputs are available there.
//! - Anchors mean nothing any more. [`Graph::operands`] may still hold them, and [`NodeId::NONE`] for an absent input.
//! - Of a commutative operation's inputs, a constant is on the right. A `Compare` may have one on either side.
//! - [`Graph::exception_path`] says what becomes of an exception at a node with a state.

mod builder;
mod cfg;
mod control;
mod finding;
mod fold;
mod graph;
mod infer;
pub mod kernel;
mod op;
mod pieces;
mod source;
mod stamp;
mod state;
mod table;
#[cfg(test)]
pub(super) mod testing;
mod verify;

pub use builder::{Builder, Path};
pub use cfg::{Block, BlockId, Cfg, Loop, LoopId};
pub use finding::Finding;
pub use fold::{Test, decide_by_ranges, decide_by_type};
pub use graph::{CallSite, Graph, Inputs, NodeId, OutOfRoom, SwitchTable, VirtualShape};
pub use op::{Access, Alias, AtomicOp, Comparison, FieldId, Op, Probability, TypeTest, UnaryOp};
pub use source::{InliningDecision, Position, Scope, ScopeId};
pub use stamp::{IntegerStamp, ObjectStamp, Stamp};
pub use state::{ExceptionPath, FrameState, StateView};
pub use table::NodeTable;
pub use verify::verify;
