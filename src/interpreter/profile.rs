//! What a method has been seen to do. Threads update the counters without synchronizing, so they may lose a count.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::classfile::bytecode::{self, Bci, Instruction, InvokeKind};
use crate::runtime::arena::{self, Arena, List};
use crate::runtime::{Class, ClassRef};

/// How many classes a type profile tells apart.
pub const TYPE_ROWS: usize = 4;

#[derive(Default)]
#[repr(C)]
pub struct Counter {
    pub count: AtomicU32,
    /// The count at which the JIT wants to hear of the method again.
    pub next_check: AtomicU32,
}

impl Counter {
    /// Counts, and answers whether the JIT is to be told.
    #[inline(always)]
    pub(super) fn tick(&self) -> bool {
        bump(&self.count) >= self.next_check.load(Relaxed)
    }

    pub fn is_due(&self) -> bool {
        self.get() >= self.next_check.load(Relaxed)
    }

    pub fn get(&self) -> u32 {
        self.count.load(Relaxed)
    }

    pub fn check_after(&self, more: u32) {
        self.next_check.store(self.get().saturating_add(more), Relaxed);
    }
}

/// All zeroes is the profile of a method that has never run.
#[repr(C)]
pub struct Profile {
    pub invocations: Counter,
    pub iterations: Counter,
    /// Each with its number.
    events: List<(Bci, Event, u32)>,
    /// The cells of each instruction that has some follow in memory, in the order of the bytecode.
    cells: [AtomicU32; 0],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// An exception was thrown here, or arrived from a callee.
    Exception,
    /// Compiled code deoptimized, for the reason that the JIT gives this number.
    Failure(u8),
}

/// What one instruction has seen.
pub enum Observed {
    /// Taken and not taken for a branch; each case and the default for a switch; the calls of a direct call.
    Counts(&'static [AtomicU32]),
    Types(&'static TypeCells),
}

#[repr(C)]
pub struct TypeCells {
    /// The objects whose class has no row, and the calls that needed no dispatch.
    pub others: AtomicU32,
    pub nulls: AtomicU32,
    /// A class and its count.
    pub rows: [[AtomicU32; 2]; TYPE_ROWS],
}

const TYPE_CELLS: usize = size_of::<TypeCells>() / size_of::<u32>();

impl TypeCells {
    #[inline(always)]
    pub(super) fn record(&self, class: &Class) {
        for [seen, count] in &self.rows {
            match seen.load(Relaxed) {
                id if id == class.id() => {}
                0 => seen.store(class.id(), Relaxed),
                _ => continue,
            }
            bump(count);
            return;
        }
        bump(&self.others);
    }

    pub fn classes(&self) -> impl Iterator<Item = (ClassRef, u32)> {
        let rows = self.rows.iter().map(|[class, count]| (class.load(Relaxed), count.load(Relaxed)));
        // SAFETY: `record` stores only classes.
        rows.filter(|row| row.0 != 0).map(|(class, count)| (unsafe { arena::at(class) }, count))
    }
}

#[inline(always)]
pub(super) fn bump(counter: &AtomicU32) -> u32 {
    let count = counter.load(Relaxed).wrapping_add(1);
    counter.store(count, Relaxed);
    count
}

fn profiles_types(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(
        instruction,
        Invoke(InvokeKind::Virtual | InvokeKind::Interface, _)
            | CheckCast(_)
            | InstanceOf(_)
            | ArrayStore(crate::classfile::Kind::Reference)
    )
}

pub(super) fn cell_count(instruction: &Instruction) -> usize {
    match instruction {
        _ if profiles_types(instruction) => TYPE_CELLS,
        Instruction::If { .. } => 2,
        Instruction::Switch(switch) => switch.cases().len() + 1,
        Instruction::Invoke(..) => 1,
        _ => 0,
    }
}

impl Profile {
    pub(super) fn new(arena: Arena, cells: usize) -> &'static Profile {
        let memory = arena.allocate_profile(size_of::<Profile>() + cells * size_of::<AtomicU32>());
        // SAFETY: the memory is fresh, aligned and zero, which is a valid profile.
        unsafe { &*memory.cast() }
    }

    pub(super) fn cell_address(&self, index: usize) -> u32 {
        arena::address(&self.cells) + (index * size_of::<AtomicU32>()) as u32
    }

    /// Each instruction of the method's own bytecode that has a profile.
    pub fn sites<'a>(
        &'static self,
        code: &'a [u8],
    ) -> impl Iterator<Item = (Bci, Instruction<'a>, Observed)> + use<'a> {
        let mut next = 0;
        bytecode::instructions(code).filter_map(move |(bci, instruction)| {
            let (first, count) = (self.cell_address(next), cell_count(&instruction));
            next += count;
            // SAFETY: the translation has allocated each instruction's cells, and a `TypeCells` is nothing but cells.
            let observed = unsafe {
                match count {
                    0 => return None,
                    _ if profiles_types(&instruction) => Observed::Types(arena::at(first)),
                    _ => Observed::Counts(std::slice::from_raw_parts(first as usize as *const AtomicU32, count)),
                }
            };
            Some((bci, instruction, observed))
        })
    }

    pub fn events(&self) -> impl Iterator<Item = (Bci, Event)> + use<> {
        self.events.iter().map(|&(bci, event, _)| (bci, event))
    }

    /// Records an event unless it has happened there before, and answers with the number of its first time.
    pub fn note(&self, bci: Bci, event: Event) -> u32 {
        self.events.iter().find(|old| (old.0, old.1) == (bci, event)).map_or_else(
            || {
                let number = EVENTS.fetch_add(1, Relaxed);
                self.events.push((bci, event, number));
                number
            },
            |old| old.2,
        )
    }
}

/// Events are numbered across all methods, which tells whether a compilation could have known of one.
static EVENTS: AtomicU32 = AtomicU32::new(0);

pub fn next_event_number() -> u32 {
    EVENTS.load(Relaxed)
}
