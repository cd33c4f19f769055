//! Whether a callee is worth its size.

use super::Inliner;
use crate::compiler::host::InlineHint;
use crate::compiler::ir::NodeId;
use crate::compiler::parser::{Method, inlining_obstacle};

/// The largest callee, in bytes of code, for a call that runs at least this often for each entry of the code.
const SIZE_LIMITS: [(f32, usize); 3] = [(0.2, 330), (0.02, 100), (0.001, 35)];
/// A callee may be this many times larger, if the profile shows that the rest never runs.
const MOST_PRUNING: usize = 3;
/// The bytes of code in one compilation.
const BUDGET: u32 = 6000;
/// Kept for callees up to this size that get a new object. Leaving one of them out undoes the escape analysis of all that
/// was inlined around it.
const RESERVE: u32 = 3000;
const RESERVED_SIZE: usize = 100;
/// A callee whose own machine code is larger than this gains little from being inlined.
const LARGE_CODE: u32 = 2500;
/// A call that is this many times rarer than the most frequent one counts as running once.
const HOT_RANGE: f32 = 200.0;
/// [`InlineHint::Scaffolding`] has a budget of its own, which is enough for several streams.
const SCAFFOLDING_BUDGET: u32 = 24_000;
const LEAST_SCAFFOLDING_FREQUENCY: f32 = 0.005;
/// The reason for what is charged to that budget.
pub const FOLDS: &str = "expected to fold";

impl Inliner<'_, '_> {
    /// Trivial callees are not weighed, so this is what stops a test of the receiver from leading to ever more.
    pub(super) fn has_spent_all(&self) -> bool {
        self.graph.bytecode_size - self.scaffolding_size > BUDGET + RESERVE
    }

    /// Whether to inline a method, and why.
    pub(super) fn weigh(
        &self,
        callee: &Method,
        frequency: f32,
        arguments: &[NodeId],
    ) -> Result<&'static str, &'static str> {
        let (graph, info) = (&*self.graph, &callee.info);
        if let Some(obstacle) = inlining_obstacle(graph, callee, arguments) {
            return Err(obstacle);
        }
        // The callee may fold for such an argument, or be all that makes it escape.
        let is_new = |&argument: &NodeId| graph.is_new_object(argument);
        let is_known = |argument: &NodeId| is_new(argument) || graph.as_object(*argument).is_some();
        let receiver = arguments.first().filter(|_| !info.is_static);
        let folds = info.inlining == InlineHint::Scaffolding
            && (info.is_static || receiver.is_some_and(is_known))
            && frequency >= LEAST_SCAFFOLDING_FREQUENCY
            && self.scaffolding_size < SCAFFOLDING_BUDGET;

        let frequency = frequency / (self.hottest / HOT_RANGE).max(1.0);
        let mut limit = SIZE_LIMITS.iter().find(|&&(least, _)| frequency >= least).map_or(0, |&(_, limit)| limit);
        // An object that escapes on a rare path must be allocated on all that meet it again, as when a builder grows.
        if receiver.is_some_and(is_new) && info.name != "<init>" {
            limit = limit.max(RESERVED_SIZE);
        }
        let is_near_limit = (limit + 1..=limit * MOST_PRUNING).contains(&info.code.len());
        let size = if is_near_limit { callee.expected_size() } else { info.code.len() };
        let budget = BUDGET + if size <= RESERVED_SIZE && arguments.iter().any(is_new) { RESERVE } else { 0 };
        let reason = match info.inlining {
            InlineHint::Always => "forced by annotation",
            _ if folds => FOLDS,
            _ if size > SIZE_LIMITS[0].1 => return Err("too large"),
            _ if size > limit => return Err("too large for how rarely it is called"),
            _ if graph.bytecode_size - self.scaffolding_size + size as u32 > budget => {
                return Err("the budget is spent");
            }
            _ if arguments.iter().any(is_known) => "an argument is known",
            // What made its own code large is a call that will be weighed in turn.
            _ if size <= SIZE_LIMITS[2].1 => "small",
            _ if info.compiled_size.is_some_and(|size| size > LARGE_CODE) => {
                return Err("already compiled to large code");
            }
            _ => "hot",
        };
        callee.blocks().map(|_| reason)
    }
}
