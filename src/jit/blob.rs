//! Installed code with its tables, as they lie in the code arena: a header, the machine code, the sites, the inlined
//! positions, the stack maps, the null checks, and what only deoptimization reads, which is packed tightly.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU16, AtomicU32};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::executable::GRANULE;
use super::host::method_of;
use crate::compiler::abi::Location;
use crate::compiler::code::{CompiledCode, Frame, NullCheck, OnException, Trap, VirtualObject};
use crate::compiler::host::MethodId;
use crate::heap::address_space::CODE;
use crate::runtime::MethodRef;
use crate::runtime::stack::JavaFrame;

const HEADER_SIZE: usize = 64;
const NO_CALLER: u32 = u32::MAX;
const UNWIND: u32 = u32::MAX;
const DEOPTIMIZE: u32 = u32::MAX - 1;
/// In a stack map, marks a register's number as opposed to an offset in the frame.
const IN_REGISTER: u32 = 1 << 31;

/// For each granule of the code arena, the address of the blob that covers it.
static OWNERS: [AtomicU32; (CODE.end - CODE.start) / GRANULE] = [const { AtomicU32::new(0) }; _];
/// By the low bits of a return address, the index that its site last had. Stack walks mostly meet the same frames.
static SITE_HINTS: [AtomicU16; 4096] = [const { AtomicU16::new(0) }; _];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    id: u32,
    method: u32,
    frame_size: u32,
    /// The offsets at which the sites, positions, stack maps, null checks and packed data start, and at which the last ends.
    bounds: [u32; 6],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Site {
    offset: u32,
    position: u32,
    /// A handler's offset, [`UNWIND`] or [`DEOPTIMIZE`].
    on_exception: u32,
    /// Where its narrow references start, where its wide ones do, and where those end.
    map: [u32; 3],
    packed: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Position {
    method: u32,
    bci: u32,
    caller: u32,
    packed: u32,
}

/// All that deoptimization at a site needs.
pub struct SiteState {
    /// The outermost first.
    pub frames: Vec<Frame>,
    pub virtual_objects: Vec<VirtualObject>,
    pub trap: Option<Trap>,
}

/// Code that has been published and not yet freed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Blob(usize);

/// The bytes of a blob, which work at any address that is a multiple of 64.
pub fn pack(id: u32, method: MethodRef, code: &CompiledCode) -> Vec<u8> {
    let (mut maps, mut packed) = (Vec::new(), Vec::new());
    let positions = code.frames.iter().map(|frame| Position {
        method: frame.method.0,
        bci: frame.bci.into(),
        caller: frame.caller.unwrap_or(NO_CALLER),
        packed: append(&mut packed, frame),
    });
    let positions: Vec<Position> = positions.collect();
    let sites = code.sites.iter().map(|site| Site {
        offset: site.offset,
        position: site.frame,
        on_exception: match site.on_exception {
            OnException::Unwind => UNWIND,
            OnException::Deoptimize => DEOPTIMIZE,
            OnException::Handler(offset) => offset,
        },
        map: [&[][..], &site.references, &site.wide_references].map(|locations| {
            maps.extend(locations.iter().map(pack_location));
            maps.len() as u32
        }),
        packed: append(&mut packed, &(&site.virtual_objects, site.trap)),
    });
    let sites: Vec<Site> = sites.collect();

    let mut bytes = vec![0; HEADER_SIZE];
    let padding = vec![0; code.bytes.len().wrapping_neg() % align_of::<Site>()];
    bytes.extend_from_slice(&code.bytes);
    let null_checks = cast_slice(&code.null_checks);
    let parts = [&padding[..], cast_slice(&sites), cast_slice(&positions), cast_slice(&maps), null_checks, &packed];
    let bounds = parts.map(|part| {
        bytes.extend_from_slice(part);
        bytes.len() as u32
    });
    let header = Header { id, method: method.id(), frame_size: code.frame_size, bounds };
    bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    bytes
}

fn append(packed: &mut Vec<u8>, value: &impl serde::Serialize) -> u32 {
    let start = packed.len() as u32;
    postcard::to_extend(value, packed).expect("a vector takes any value");
    start
}

fn pack_location(location: &Location) -> u32 {
    match *location {
        Location::General(register) => IN_REGISTER | u32::from(register),
        Location::Stack(offset) => offset,
        Location::Xmm(_) => unreachable!("references are not kept in XMM registers"),
    }
}

fn owner(address: usize) -> Option<&'static AtomicU32> {
    OWNERS.get(address.wrapping_sub(CODE.start) / GRANULE)
}

impl Blob {
    /// Makes what [`pack`] gave, now copied to `memory`, known to stack walks.
    pub fn publish(memory: Range<usize>) -> Blob {
        memory.clone().step_by(GRANULE).filter_map(owner).for_each(|owner| owner.store(memory.start as u32, Release));
        Blob(memory.start)
    }

    /// The blob that a return address lies in, or `None` if that is not in compiled code.
    #[inline]
    pub fn containing(address: usize) -> Option<Blob> {
        owner(address).map(|owner| Blob(owner.load(Acquire) as usize))
    }

    /// False for what [`Blob::containing`] makes of an address in the code arena that no blob has ever covered.
    pub fn is_published(self) -> bool {
        self.0 != 0
    }

    #[inline]
    fn header(self) -> &'static Header {
        // SAFETY: a published blob starts with its header.
        unsafe { &*(self.0 as *const Header) }
    }

    #[inline]
    fn table<T: Pod>(self, index: usize) -> &'static [T] {
        let [start, end] = [index, index + 1].map(|index| self.header().bounds[index] as usize);
        // SAFETY: the bounds lie in the blob, which is not freed while a frame or the cache refers to it.
        cast_slice(unsafe { std::slice::from_raw_parts((self.0 + start) as *const u8, end - start) })
    }

    /// The number of its compilation.
    pub fn id(self) -> u32 {
        self.header().id
    }

    pub fn method(self) -> MethodRef {
        method_of(MethodId(self.header().method))
    }

    pub fn entry(self) -> usize {
        self.0 + HEADER_SIZE
    }

    #[inline]
    pub fn frame_size(self) -> usize {
        self.header().frame_size as usize
    }

    #[inline]
    pub fn find_site(self, return_address: usize) -> Option<&'static Site> {
        let (sites, offset) = (self.table::<Site>(0), return_address.wrapping_sub(self.entry()) as u32);
        let hint = &SITE_HINTS[return_address % SITE_HINTS.len()];
        sites.get(usize::from(hint.load(Relaxed))).filter(|site| site.offset == offset).or_else(|| {
            let index = sites.binary_search_by_key(&offset, |site| site.offset).ok()?;
            hint.store(index as u16, Relaxed);
            Some(&sites[index])
        })
    }

    #[inline]
    pub fn site(self, return_address: usize) -> &'static Site {
        self.find_site(return_address).unwrap_or_else(|| {
            panic!("compilation {} has no site at offset {:#x}", self.id(), return_address - self.entry())
        })
    }

    /// Where to go on if the instruction at `pc` has met null.
    pub fn on_null(self, pc: usize) -> Option<usize> {
        let checks = self.table::<NullCheck>(3);
        let index = checks.binary_search_by_key(&pc, |check| self.entry() + check.access as usize).ok()?;
        Some(self.entry() + checks[index].on_null as usize)
    }

    fn positions(self, site: &Site) -> impl Iterator<Item = &'static Position> + use<> {
        let positions = self.table::<Position>(1);
        std::iter::successors(positions.get(site.position as usize), |inner| positions.get(inner.caller as usize))
    }

    /// The innermost first.
    pub fn java_frames(self, site: &Site) -> impl Iterator<Item = JavaFrame> + use<> {
        self.positions(site)
            .map(|position| JavaFrame { method: method_of(MethodId(position.method)), bci: position.bci as u16 })
    }

    /// The places of the narrow references, and those of the wide ones.
    pub fn references(self, site: &Site) -> [impl Iterator<Item = Location> + use<>; 2] {
        let unpack =
            |&word: &u32| if word & IN_REGISTER == 0 { Location::Stack(word) } else { Location::General(word as u8) };
        [0, 1].map(|part| self.table::<u32>(2)[site.map[part] as usize..site.map[part + 1] as usize].iter().map(unpack))
    }

    pub fn state(self, site: &Site) -> SiteState {
        let mut frames: Vec<Frame> = self.positions(site).map(|position| self.unpack(position.packed)).collect();
        frames.reverse();
        let (virtual_objects, trap) = self.unpack(site.packed);
        SiteState { frames, virtual_objects, trap }
    }

    fn unpack<T: serde::de::DeserializeOwned>(self, start: u32) -> T {
        postcard::from_bytes(&self.table::<u8>(4)[start as usize..]).expect("`pack` wrote this")
    }
}

impl Site {
    pub fn on_exception(&self) -> OnException {
        match self.on_exception {
            UNWIND => OnException::Unwind,
            DEOPTIMIZE => OnException::Deoptimize,
            offset => OnException::Handler(offset),
        }
    }
}
