//! The tree of inlining decisions, in the layout of HotSpot's `-XX:+PrintInlining`.

use super::label::qualified_name;
use crate::classfile::bytecode::{self, Instruction};
use crate::compiler::ir::{Graph, InliningDecision};

/// A line for each call, each after a line break, with the calls of an inlined method indented under it.
pub fn inlining(graph: &Graph) -> String {
    let mut calls = vec![Vec::new(); graph.scopes.len()];
    graph.inlining.iter().for_each(|decision| calls[usize::from(decision.at.scope.0)].push(decision));
    calls.iter_mut().for_each(|calls| calls.sort_by_key(|decision| decision.at.bci));
    let mut out = String::new();
    write_scope(graph, &calls, 0, 0, &mut out);
    out
}

fn write_scope(graph: &Graph, calls: &[Vec<&InliningDecision>], scope: u16, indent: usize, out: &mut String) {
    for &&InliningDecision { at, callee, inlined_as, reason } in &calls[usize::from(scope)] {
        let info = graph.host.method(callee);
        let locks = bytecode::instructions(info.code).any(|(_, next)| matches!(next, Instruction::MonitorEnter));
        let flags = [(info.is_synchronized, 's'), (!info.handlers.is_empty(), '!'), (locks, 'm')];
        let flags: String = flags.iter().map(|&(is_set, letter)| if is_set { letter } else { ' ' }).collect();
        let verdict = match reason {
            _ if inlined_as.is_some() => &format!("inline ({reason})"),
            "intrinsic" => "(intrinsic)",
            _ => reason,
        };
        let (bci, name, size, width) = (at.bci, qualified_name(graph, callee), info.code.len(), 16 + indent);
        *out += &format!("\n{:14}{flags:width$}@ {bci}   {name} ({size} bytes)   {verdict}", "");
        if let Some(inner) = inlined_as {
            write_scope(graph, calls, inner.0, indent + 2, out);
        }
    }
}
