//! Copies the interpreter's profile of a method for the compiler.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::classfile::bytecode::{Bci, Instruction};
use crate::compiler::code::DeoptReason;
use crate::compiler::host::ClassId;
use crate::compiler::profile::{Counters, MethodProfile, SiteProfile, TypeProfile};
use crate::interpreter::profile::{Event, Observed, TypeCells};
use crate::runtime::{MethodRef, arena};

/// The invocations and iterations after which what has not happened is not expected.
const MATURITY: u32 = 50;

pub fn copy(method: MethodRef) -> MethodProfile {
    let Some(profile) = method.translation.get().map(|translation| translation.profile) else {
        return MethodProfile::default();
    };
    let sites = profile.sites(method.code).map(|(bci, instruction, observed)| (bci, copy_site(&instruction, observed)));
    let mut copy = MethodProfile {
        invocations: profile.invocations.get(),
        is_mature: profile.invocations.get().saturating_add(profile.iterations.get()) >= MATURITY,
        sites: sites.collect(),
        ..MethodProfile::default()
    };
    for (bci, event) in profile.events() {
        match event {
            Event::Exception => copy.exceptions.push(bci),
            Event::Failure(reason) => copy.failures.extend(DeoptReason::from_repr(reason).map(|reason| (bci, reason))),
        }
    }
    copy
}

pub fn counters(method: MethodRef) -> Option<Counters> {
    let profile = method.translation.get()?.profile;
    let sites = profile.sites(method.code).map(|(bci, _, observed)| match observed {
        Observed::Counts(cells) => (bci, arena::address(&cells[0]) as i32),
        Observed::Types(cells) => (bci, arena::address(cells) as i32),
    });
    let [invocations, iterations] = [&profile.invocations, &profile.iterations].map(|at| arena::address(at) as i32);
    Some(Counters { invocations, iterations, sites: sites.collect() })
}

pub fn has_failed(method: MethodRef, bci: Bci, reason: DeoptReason) -> bool {
    let mut events = method.translation.get().into_iter().flat_map(|translation| translation.profile.events());
    events.any(|event| event == (bci, Event::Failure(reason as u8)))
}

fn copy_site(instruction: &Instruction, observed: Observed) -> SiteProfile {
    let read = |cell: &AtomicU32| cell.load(Relaxed);
    match (instruction, observed) {
        (Instruction::If { .. }, Observed::Counts(cells)) => {
            SiteProfile::Branch { taken: read(&cells[0]), not_taken: read(&cells[1]) }
        }
        (Instruction::Switch(_), Observed::Counts(cells)) => SiteProfile::Switch(cells.iter().map(read).collect()),
        (_, Observed::Counts(cells)) => SiteProfile::Call { count: read(&cells[0]) },
        (_, Observed::Types(cells)) => match copy_types(cells) {
            TypeProfile { classes, others: count @ 1.., .. } if classes.is_empty() => SiteProfile::Call { count },
            types => SiteProfile::Types(types),
        },
    }
}

fn copy_types(cells: &TypeCells) -> TypeProfile {
    let mut types = TypeProfile {
        classes: cells.classes().map(|(class, count)| (ClassId(class.id()), count.max(1))).collect(),
        others: cells.others.load(Relaxed),
        saw_null: cells.nulls.load(Relaxed) != 0,
    };
    types.classes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    types
}
