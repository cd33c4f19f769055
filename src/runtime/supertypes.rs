//! Constant-time subtype checks and interface dispatch: a display of the first superclasses (Cohen, 1991), and a
//! perfect hash table of all supertypes (Ducournau, 2008).

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Arena, Class, ClassRef, MethodRef, arena};

const DISPLAY_DEPTH: usize = 8;
const ENTRY_SIZE: u32 = 8;
/// How many multipliers to try before the table is doubled.
const ATTEMPTS: u32 = 64;

#[repr(C)]
pub struct Supertypes {
    pub display: [u32; DISPLAY_DEPTH],
    /// The address of the entries: a supertype, and for an interface the address of its implementations.
    pub table: u32,
    pub multiplier: u32,
    pub mask: u32,
}

impl Supertypes {
    /// The tables of the class that will be at address `own`. `others` has no duplicates.
    pub(super) fn new(
        arena: Arena,
        own: u32,
        superclass: Option<ClassRef>,
        in_display: bool,
        others: &[ClassRef],
    ) -> Supertypes {
        let mut display = superclass.map_or([0; DISPLAY_DEPTH], |superclass| superclass.supertypes.display);
        if let Some(free) = display.iter_mut().find(|entry| **entry == 0).filter(|_| in_display) {
            *free = own;
        }
        let ids = || others.iter().map(|class| class.id()).chain([own]);
        let mut supertypes = Supertypes { display, table: 0, multiplier: 0x9e37_79b1, mask: 0 };
        let mut taken = vec![false; (others.len() + 1).next_power_of_two()];
        for attempt in 1.. {
            supertypes.mask = (taken.len() as u32 - 1) * ENTRY_SIZE;
            if ids().all(|id| !std::mem::replace(&mut taken[(supertypes.offset(id) / ENTRY_SIZE) as usize], true)) {
                break;
            }
            supertypes.multiplier = supertypes.multiplier.wrapping_mul(0x2c92_77b5).wrapping_add(0xac56_4b06);
            taken.fill(false);
            if attempt % ATTEMPTS == 0 && taken.len() < Supertypes::MAX_ENTRIES {
                taken.resize(2 * taken.len(), false);
            }
        }
        supertypes.table = arena::address(&arena.cells(2 * taken.len())[0]);
        ids().for_each(|id| supertypes.entry(id)[0].store(id, Relaxed));
        supertypes
    }

    /// The hash has 16 bits, of which the lowest three are masked off.
    const MAX_ENTRIES: usize = (1 << 16) / ENTRY_SIZE as usize;
    /// The most supertypes for which a perfect hash is found quickly.
    pub(super) const LIMIT: usize = 320;

    #[inline(always)]
    fn offset(&self, id: u32) -> u32 {
        (id.wrapping_mul(self.multiplier) >> 16) & self.mask
    }

    #[inline(always)]
    fn entry_at(&self, offset: u32) -> &'static [AtomicU32; 2] {
        // SAFETY: callers pass a multiple of the entry size that is at most the mask.
        unsafe { arena::at(self.table + offset) }
    }

    #[inline(always)]
    fn entry(&self, id: u32) -> &'static [AtomicU32; 2] {
        self.entry_at(self.offset(id))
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
