//! Constant-time subtype checks and interface dispatch: a display of the first superclasses (Cohen, 1991), and a
//! perfect hash table of all supertypes (Ducournau, 2008).
//!
//! Classes fall into groups, and the hash has a multiplier for each. So a thousand supertypes can be placed a few dozen at
//! a time, and code that tests for a known class still loads just one multiplier.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Arena, Class, ClassRef, MethodRef, arena};

const DISPLAY_DEPTH: usize = 8;
const ENTRY_SIZE: u32 = 8;
/// The hash has 16 bits, of which the lowest three are masked off.
const MAX_ENTRIES: usize = (1 << 16) / ENTRY_SIZE as usize;
const GROUP_BITS: u32 = 4;
/// How many multipliers a group may try before the table is doubled, and in the largest table.
const ATTEMPTS: u32 = 1 << 7;
const LAST_ATTEMPTS: u32 = 1 << 21;

#[repr(C)]
pub struct Supertypes {
    pub display: [u32; DISPLAY_DEPTH],
    /// The address of the entries: a supertype, and for an interface the address of its implementations.
    pub table: u32,
    pub mask: u32,
    pub multipliers: [u32; 1 << GROUP_BITS],
}

fn group(id: u32) -> usize {
    (id.wrapping_mul(Supertypes::GROUP_MULTIPLIER) >> Supertypes::GROUP_SHIFT) as usize
}

#[inline(always)]
fn offset(id: u32, multiplier: u32, mask: u32) -> u32 {
    (id.wrapping_mul(multiplier) >> 16) & mask
}

/// Multipliers that give each class an entry of its own. The classes are sorted by group.
fn find_multipliers(ids: &[u32], entries: usize) -> Option<[u32; 1 << GROUP_BITS]> {
    let (mask, attempts) = (mask_for(entries), if entries < MAX_ENTRIES { ATTEMPTS } else { LAST_ATTEMPTS });
    let (mut multipliers, mut taken) = ([0; _], vec![false; entries]);
    let mut candidate = Supertypes::GROUP_MULTIPLIER;
    for members in ids.chunk_by(|&one, &other| group(one) == group(other)) {
        multipliers[group(members[0])] = (0..attempts).find_map(|_| {
            candidate = candidate.wrapping_mul(0x2c92_77b5).wrapping_add(0xac56_4b05);
            let places = || members.iter().map(|&id| (offset(id, candidate, mask) / ENTRY_SIZE) as usize);
            let Some(placed) = places().position(|place| std::mem::replace(&mut taken[place], true)) else {
                return Some(candidate);
            };
            places().take(placed).for_each(|place| taken[place] = false);
            None
        })?;
    }
    Some(multipliers)
}

fn mask_for(entries: usize) -> u32 {
    (entries as u32 - 1) * ENTRY_SIZE
}

impl Supertypes {
    /// A class's group is the high bits of its product with this.
    pub const GROUP_MULTIPLIER: u32 = 0x9e37_79b1;
    pub const GROUP_SHIFT: u32 = u32::BITS - GROUP_BITS;
    /// The most supertypes for which a perfect hash is found quickly.
    pub(super) const LIMIT: usize = 1100;

    /// The tables of the class that will be at address `own`, unless it has too many supertypes. `others` may repeat.
    pub(super) fn new(
        arena: Arena,
        own: u32,
        superclass: Option<ClassRef>,
        in_display: bool,
        others: impl Iterator<Item = ClassRef>,
    ) -> Option<Supertypes> {
        let mut display = superclass.map_or([0; DISPLAY_DEPTH], |superclass| superclass.supertypes.display);
        if let Some(free) = display.iter_mut().find(|entry| **entry == 0).filter(|_| in_display) {
            *free = own;
        }
        let mut ids: Vec<u32> = others.map(Class::id).chain([own]).collect();
        ids.sort_unstable_by_key(|&id| (group(id), id));
        ids.dedup();
        if ids.len() > 1 + Supertypes::LIMIT {
            return None;
        }
        let mut sizes = (ids.len().next_power_of_two().ilog2()..=MAX_ENTRIES.ilog2()).map(|bits| 1 << bits);
        let (entries, multipliers) = sizes.find_map(|entries| Some((entries, find_multipliers(&ids, entries)?)))?;
        let table = arena::address(&arena.cells(2 * entries)[0]);
        let supertypes = Supertypes { display, table, mask: mask_for(entries), multipliers };
        ids.iter().for_each(|&id| supertypes.entry(id)[0].store(id, Relaxed));
        Some(supertypes)
    }

    #[inline(always)]
    fn entry_at(&self, offset: u32) -> &'static [AtomicU32; 2] {
        // SAFETY: callers pass a multiple of the entry size that is at most the mask.
        unsafe { arena::at(self.table + offset) }
    }

    #[inline(always)]
    fn entry(&self, id: u32) -> &'static [AtomicU32; 2] {
        self.entry_at(offset(id, self.multipliers[group(id)], self.mask))
    }

    #[inline(always)]
    pub(super) fn contains(&self, class: &Class) -> bool {
        self.entry(class.id())[0].load(Relaxed) == class.id()
    }

    /// The class itself and all of its supertypes, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = ClassRef> + Clone + '_ {
        let ids = (0..=self.mask).step_by(ENTRY_SIZE as usize).map(|offset| self.entry_at(offset)[0].load(Relaxed));
        // SAFETY: the entries that are not empty hold classes.
        ids.filter(|&id| id != 0).map(|id| unsafe { arena::at(id) })
    }

    /// Where `class` stands in this display.
    pub fn depth_of(&self, class: &Class) -> Option<u8> {
        self.display.iter().position(|&id| id == class.id()).map(|depth| depth as u8)
    }

    pub(super) fn implement(&self, interface: ClassRef, methods: impl ExactSizeIterator<Item = MethodRef>) {
        let methods = Arena::of(self).collect(methods.map(arena::address));
        self.entry(interface.id())[1].store(methods.as_ptr() as usize as u32, Relaxed);
    }

    /// What a concrete class runs for the interface's method at `index`, or `None` if it is no subtype.
    #[inline(always)]
    pub fn implementation(&self, interface: &Class, index: u16) -> Option<MethodRef> {
        let [id, methods] = self.entry(interface.id());
        // SAFETY: `implement` has stored a method for each index of each interface of a concrete class.
        let method = || unsafe { arena::at(*arena::at::<u32>(methods.load(Relaxed) + 4 * u32::from(index))) };
        (id.load(Relaxed) == interface.id()).then(method)
    }
}
