//! Which register a value should have so that a later move has nothing to do. This is what coalesces phis.

use super::liveness::{DEAD, Liveness};
use crate::compiler::backend::lir::{Function, Hint, Register, Value};

/// How many values a wish is followed through.
const LONGEST_CHAIN: usize = 8;

#[derive(Clone, Copy)]
enum Wish {
    Register(Register),
    /// The register of a phi that the value flows into, or of a result that it is tied to.
    SameAs(Value),
}

pub struct Preferences {
    /// By value: its most frequent wish, and that frequency.
    wishes: Vec<Option<(Wish, f32)>>,
    /// By value: the register that it was defined in, or that the first value to flow into it was.
    chosen: Vec<Option<Register>>,
}

impl Preferences {
    pub fn new(function: &Function, liveness: &Liveness) -> Preferences {
        let mut wishes: Vec<Option<(Wish, f32)>> = vec![None; function.values.len()];
        for block in &function.blocks {
            let mut offer = |value: Value, wish, frequency| {
                let best = &mut wishes[value.index()];
                if best.is_none_or(|(_, most)| frequency > most) {
                    *best = Some((wish, frequency));
                }
            };
            for instruction in block.instructions.clone() {
                let operands = function.operands_of(instruction);
                for (index, operand) in operands.clone().filter(|(_, operand)| !operand.role.is_def()) {
                    match operand.hint {
                        Hint::Register(register) => offer(operand.value, Wish::Register(register), block.frequency),
                        Hint::Tied if liveness.next_use[index] == DEAD => {
                            if let Some((_, result)) = operands.clone().find(|(_, other)| other.role.is_def()) {
                                offer(operand.value, Wish::SameAs(result.value), block.frequency);
                            }
                        }
                        _ => {}
                    }
                }
            }
            for (index, phi, _) in block.successors.iter().flat_map(|&next| liveness.live_phis(function, next)) {
                // A move on an edge can cost a jump too, so a phi wins a tie.
                offer(block.arguments[index], Wish::SameAs(phi), block.frequency * 1.5);
            }
        }
        Preferences { wishes, chosen: vec![None; function.values.len()] }
    }

    /// The register where `value` is headed, and how often a move is saved if it is there already.
    pub fn destination(&self, mut value: Value) -> Option<(Register, f32)> {
        let mut least = f32::INFINITY;
        for _ in 0..LONGEST_CHAIN {
            let (wish, frequency) = self.wishes[value.index()]?;
            least = least.min(frequency);
            match wish {
                Wish::Register(register) => return Some((register, least)),
                Wish::SameAs(next) => value = next,
            }
            if let Some(register) = self.chosen[value.index()] {
                return Some((register, least));
            }
        }
        None
    }

    pub fn define(&mut self, value: Value, register: Register) {
        if let (Some((Wish::SameAs(next), _)), None) = (self.wishes[value.index()], self.destination(value)) {
            self.chosen[next.index()] = Some(register);
        }
        self.chosen[value.index()] = Some(register);
    }
}
