//! The `StackMapTable` attribute (JVMS 4.7.4). It is read here because `classfile-parser` can panic on it.

use super::super::Kind;
use super::super::bytecode::{Bci, Instruction, boundaries, decode};
use super::super::flow::Body;
use super::super::reader::Reader;
use super::{Checked, Fault, Type, VerifyError, frame};

pub const MISPLACED: &str = "A stack map frame is not at an instruction";

/// Each frame edits the end of the previous one's locals. They are kept as lists that share their
/// beginnings, so memory is linear in the attribute.
pub struct StackMap<'a> {
    frames: Vec<Declared<'a>>,
    locals: Vec<Local<'a>>,
}

pub struct Declared<'a> {
    pub bci: Bci,
    last_local: Link,
    /// Slot by slot.
    pub stack: Vec<Type<'a>>,
}

/// An index into [`StackMap::locals`].
type Link = Option<usize>;

struct Local<'a> {
    slot: usize,
    value: Type<'a>,
    previous: Link,
}

impl<'a> StackMap<'a> {
    pub fn read(bytes: Option<&[u8]>, parameters: &[Type<'a>], body: &Body<'a>) -> Checked<Self> {
        let map = StackMap { frames: Vec::new(), locals: Vec::new() };
        let Some(bytes) = bytes else { return Ok(map) };
        let mut decoder = Decoder { reader: Reader(bytes), body, map, last_local: None, has_chopped_too_much: false };
        match decoder.table(parameters) {
            Some(()) => Ok(decoder.map),
            None if decoder.has_chopped_too_much => Err("A stack map frame drops more locals than there are".into()),
            None if !decoder.map.lies_on(body.code) => Err(MISPLACED.into()),
            None => Err(Fault::Other(VerifyError::MalformedStackMap)),
        }
    }

    /// Whether the code divides into instructions, and each frame is at one.
    fn lies_on(&self, code: &[u8]) -> bool {
        boundaries(code).is_ok_and(|is_boundary| {
            self.frames.iter().all(|frame| is_boundary[..code.len()].get(usize::from(frame.bci)) == Some(&true))
        })
    }

    /// In code order.
    pub fn frames(&self) -> &[Declared<'a>] {
        &self.frames
    }

    pub fn at(&self, bci: Bci) -> Option<&Declared<'a>> {
        self.frames.binary_search_by_key(&bci, |frame| frame.bci).ok().map(|index| &self.frames[index])
    }

    /// How many slots a frame's locals take.
    pub fn local_slots(&self, frame: &Declared) -> usize {
        self.end_of(frame.last_local)
    }

    fn end_of(&self, last: Link) -> usize {
        last.map_or(0, |index| self.locals[index].slot + self.locals[index].value.slots())
    }

    /// A frame's locals with their slots, from last to first.
    pub fn locals(&self, frame: &Declared) -> impl Iterator<Item = (usize, Type<'a>)> {
        let follow = |link: Link| link.map(|index| &self.locals[index]);
        let list = std::iter::successors(follow(frame.last_local), move |local| follow(local.previous));
        list.map(|local| (local.slot, local.value))
    }
}

struct Decoder<'a, 'b> {
    reader: Reader<'b>,
    body: &'b Body<'a>,
    map: StackMap<'a>,
    last_local: Link,
    /// That is a fault of the types, and every other is one of the format.
    has_chopped_too_much: bool,
}

impl<'a> Decoder<'a, '_> {
    fn table(&mut self, parameters: &[Type<'a>]) -> Option<()> {
        let count = usize::from(self.reader.u16()?);
        self.map.frames.reserve(count);
        self.map.locals.reserve(parameters.len() + 2 * count);
        parameters.iter().try_for_each(|&parameter| self.append(parameter))?;
        (0..count).try_for_each(|_| self.frame())?;
        self.reader.0.is_empty().then_some(())
    }

    fn frame(&mut self) -> Option<()> {
        let tag = self.reader.u8()?;
        let delta = match tag {
            0..=127 => u16::from(tag % 64),
            128..=246 => return None,
            247..=255 => self.reader.u16()?,
        };
        let mut stack_values = 0;
        match tag {
            64..=127 | 247 => stack_values = 1,
            248..=250 => (tag..251).try_for_each(|_| self.chop())?,
            252..=254 => self.read_locals(u16::from(tag - 251))?,
            255 => {
                self.last_local = None;
                self.reader.u16().and_then(|count| self.read_locals(count))?;
                stack_values = self.reader.u16()?;
            }
            _ => {}
        }
        let mut stack = Vec::new();
        for _ in 0..stack_values {
            stack.extend(frame::slots(self.value()?));
        }
        // No instruction has the greatest index.
        let bci = self.map.frames.last().map_or(delta, |last| last.bci.saturating_add(delta).saturating_add(1));
        let fits = stack.len() <= self.body.max_stack.into();
        fits.then(|| self.map.frames.push(Declared { bci, last_local: self.last_local, stack }))
    }

    fn read_locals(&mut self, count: u16) -> Option<()> {
        (0..count).try_for_each(|_| self.value().and_then(|value| self.append(value)))
    }

    fn append(&mut self, value: Type<'a>) -> Option<()> {
        let slot = self.map.end_of(self.last_local);
        let previous = self.last_local.replace(self.map.locals.len());
        self.map.locals.push(Local { slot, value, previous });
        (slot + value.slots() <= self.body.max_locals.into()).then_some(())
    }

    fn chop(&mut self) -> Option<()> {
        self.has_chopped_too_much = self.last_local.is_none();
        self.last_local = self.map.locals[self.last_local?].previous;
        Some(())
    }

    fn value(&mut self) -> Option<Type<'a>> {
        Some(match self.reader.u8()? {
            0 => Type::Top,
            tag @ 1..=4 => Type::Primitive([Kind::Int, Kind::Float, Kind::Double, Kind::Long][usize::from(tag - 1)]),
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => Type::class(self.body.constants.class_name(self.reader.u16()?)?),
            8 => {
                let is_new = |&bci: &Bci| matches!(decode(self.body.code, bci), Some((Instruction::New(_), _)));
                Type::Uninitialized(self.reader.u16().filter(is_new)?)
            }
            _ => return None,
        })
    }
}
