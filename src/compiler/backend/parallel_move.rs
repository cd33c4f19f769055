//! Orders moves that are meant to happen at once.

use super::lir::{Move, Place, RegisterSet};

/// In System V's red zone, which signal handlers leave alone.
const SPARE_SLOT: Place = Place::Stack(-16);

/// Emits `moves` one by one, such that none overwrites what a later one reads. Registers in `unused` that the moves
/// do not name may be overwritten.
pub fn sequence(moves: &mut Vec<Move>, mut unused: RegisterSet, mut emit: impl FnMut(Move)) {
    for place in moves.iter().flat_map(|step| [step.to, step.from]) {
        if let Place::Register(register) = place {
            unused.remove(register);
        }
    }
    moves.retain(|step| step.to != step.from);
    let spare = |step: Move, unused: RegisterSet| (unused & step.ty.registers()).iter().next();
    let mut available = unused;
    while !moves.is_empty() {
        let pending = moves.len();
        let mut index = 0;
        while let Some(&step) = moves.get(index) {
            if moves.iter().any(|other| other.from == step.to) {
                index += 1;
                continue;
            }
            moves.swap_remove(index);
            match (step.to, step.from, spare(step, available)) {
                (Place::Stack(_), Place::Stack(_), Some(register)) => {
                    emit(Move { to: Place::Register(register), ..step });
                    emit(Move { from: Place::Register(register), ..step });
                }
                _ => emit(step),
            }
        }
        if moves.len() == pending {
            // Only cycles are left. Opening one lets all of it go before the next is opened.
            let (step, register) = (moves[0], spare(moves[0], unused));
            available = unused;
            register.inspect(|&register| available.remove(register));
            moves[0].from = register.map_or(SPARE_SLOT, Place::Register);
            emit(Move { to: moves[0].from, ..step });
        }
    }
}
