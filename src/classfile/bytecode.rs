//! The one bytecode decoder. Opcodes that differ only in an operand or a kind decode to one variant.

use super::Kind;
use super::arithmetic::{BinaryOp, Condition};

/// A bytecode index: the offset of an instruction in its method.
pub type Bci = u16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction<'a> {
    Nop,
    ConstNull,
    ConstInt(i32),
    ConstLong(i64),
    ConstFloat(f32),
    ConstDouble(f64),
    /// `ldc`, `ldc_w`, and with `wide` set `ldc2_w`.
    LoadConstant {
        index: u16,
        wide: bool,
    },
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Kind::Byte` also serves boolean arrays.
    ArrayLoad(Kind),
    ArrayStore(Kind),
    /// Drops this many slots.
    Pop(u8),
    /// Copies the top `count` slots to below the `below` slots under them.
    Dup {
        count: u8,
        below: u8,
    },
    Swap,
    Binary(BinaryOp, Kind),
    Negate(Kind),
    Convert {
        from: Kind,
        to: Kind,
    },
    /// `unordered` is the result when an operand is NaN.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    /// Compares two ints or references, or with `against_zero` one with zero or null.
    If {
        condition: Condition,
        kind: Kind,
        against_zero: bool,
        target: Bci,
    },
    Goto(Bci),
    Jsr(Bci),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Kind),
    GetStatic(u16),
    PutStatic(u16),
    GetField(u16),
    PutField(u16),
    Invoke(InvokeKind, u16),
    New(u16),
    NewPrimitiveArray(Kind),
    /// The index names the element class.
    NewReferenceArray(u16),
    NewMultiArray {
        index: u16,
        dimensions: u8,
    },
    ArrayLength,
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    Virtual,
    Special,
    Static,
    Interface,
    Dynamic,
}

impl InvokeKind {
    pub const fn has_receiver(self) -> bool {
        !matches!(self, InvokeKind::Static | InvokeKind::Dynamic)
    }
}

/// One row of a method's exception table. It covers `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExceptionHandler {
    pub start: Bci,
    pub end: Bci,
    pub handler: Bci,
    /// The constant-pool index of the class that it catches, or 0 for all.
    pub catch_type: u16,
}

impl ExceptionHandler {
    pub fn covers(&self, bci: Bci) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

/// `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch<'a> {
    pub default: Bci,
    bci: Bci,
    /// The first key of a `tableswitch`, whose words are all offsets. Otherwise keys and offsets alternate.
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// Keys with their targets, in ascending order of key.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, Bci)> + Clone + 'a {
        self.offsets().map(move |(key, offset)| (key, (i32::from(self.bci) + offset) as Bci))
    }

    fn offsets(self) -> impl ExactSizeIterator<Item = (i32, i32)> + Clone + 'a {
        let word = move |index: usize| i32::from_be_bytes(self.words[index]);
        let count = if self.low.is_some() { self.words.len() } else { self.words.len() / 2 };
        (0..count).map(move |case| match self.low {
            Some(low) => (low + case as i32, word(case)),
            None => (word(2 * case), word(2 * case + 1)),
        })
    }
}

impl Instruction<'_> {
    /// Whether the next instruction can run directly after this one.
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Goto(_) | Jsr(_) | Ret(_) | Switch(_) | Return(_) | Throw)
    }

    #[inline(always)]
    pub fn for_each_target(&self, mut visit: impl FnMut(Bci)) {
        match *self {
            Instruction::If { target, .. } | Instruction::Goto(target) | Instruction::Jsr(target) => visit(target),
            Instruction::Switch(switch) => {
                switch.cases().for_each(|(_, target)| visit(target));
                visit(switch.default);
            }
            _ => {}
        }
    }

    /// Visits no target after one that fails.
    #[inline(always)]
    pub fn try_for_each_target<E>(&self, mut visit: impl FnMut(Bci) -> Result<(), E>) -> Result<(), E> {
        let mut outcome = Ok(());
        self.for_each_target(|target| {
            if outcome.is_ok() {
                outcome = visit(target);
            }
        });
        outcome
    }
}

/// Each instruction with its index, up to the end or the first malformed one.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = (Bci, Instruction<'_>)> {
    Instructions { code, bci: 0 }
}

struct Instructions<'a> {
    code: &'a [u8],
    bci: Bci,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = (Bci, Instruction<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (instruction, next) = decode_inline(self.code, self.bci)?;
        Some((std::mem::replace(&mut self.bci, next), instruction))
    }
}

/// The instruction at `bci` and the index after it, or `None` if it is malformed or jumps out of the code.
pub fn decode(code: &[u8], bci: Bci) -> Option<(Instruction<'_>, Bci)> {
    decode_inline(code, bci)
}

/// For loops over a whole method. There the jump on the opcode, which is hard to predict, leads straight to the caller's
/// case for that instruction.
#[inline(always)]
pub(super) fn decode_inline(code: &[u8], bci: Bci) -> Option<(Instruction<'_>, Bci)> {
    let mut reader = Reader { code, bci, position: bci.into() };
    let instruction = reader.instruction()?;
    Some((instruction, reader.position.try_into().ok()?))
}

/// Whether an instruction starts or the code ends at each index, or the index of one that has no length. Operands are not
/// looked at, since the tables beside the code are judged before they are.
pub(super) fn boundaries(code: &[u8]) -> Result<Vec<bool>, Bci> {
    let mut is_boundary = vec![false; code.len() + 1];
    let mut bci: Bci = 0;
    while let Some(opcode) = code.get(usize::from(bci)) {
        is_boundary[usize::from(bci)] = true;
        let next = match opcode {
            16 | 18 | 21..=25 | 54..=58 | 169 | 188 => bci.checked_add(2),
            17 | 19 | 20 | 132 | 153..=168 | 178..=184 | 187 | 189 | 192 | 193 | 198 | 199 => bci.checked_add(3),
            200 | 201 => bci.checked_add(5),
            170 | 171 | 185 | 186 | 196.. => decode(code, bci).map(|(_, next)| next),
            _ => bci.checked_add(1),
        };
        bci = next.filter(|&next| usize::from(next) <= code.len()).ok_or(bci)?;
    }
    is_boundary[code.len()] = true;
    Ok(is_boundary)
}

/// The order in which typed opcodes follow each other.
const KINDS: [Kind; 8] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference, Kind::Byte, Kind::Char, Kind::Short];
const CONDITIONS: [Condition; 6] =
    [Condition::Eq, Condition::Ne, Condition::Lt, Condition::Ge, Condition::Gt, Condition::Le];

struct Reader<'a> {
    code: &'a [u8],
    bci: Bci,
    position: usize,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    fn instruction(&mut self) -> Option<Instruction<'a>> {
        use BinaryOp::*;
        use Instruction::*;
        let opcode = self.byte()?;
        let after = |first: u8| usize::from(opcode - first);
        Some(match opcode {
            0 => Nop,
            1 => ConstNull,
            2..=8 => ConstInt(i32::from(opcode) - 3),
            9..=10 => ConstLong(after(9) as i64),
            11..=13 => ConstFloat(after(11) as f32),
            14..=15 => ConstDouble(after(14) as f64),
            16 => ConstInt((self.byte()? as i8).into()),
            17 => ConstInt((self.short()? as i16).into()),
            18 => LoadConstant { index: self.byte()?.into(), wide: false },
            19..=20 => LoadConstant { index: self.short()?, wide: opcode == 20 },
            21..=25 => Load(KINDS[after(21)], self.byte()?.into()),
            26..=45 => Load(KINDS[after(26) / 4], after(26) as u16 % 4),
            46..=53 => ArrayLoad(KINDS[after(46)]),
            54..=58 => Store(KINDS[after(54)], self.byte()?.into()),
            59..=78 => Store(KINDS[after(59) / 4], after(59) as u16 % 4),
            79..=86 => ArrayStore(KINDS[after(79)]),
            87..=88 => Pop(opcode - 86),
            89..=94 => Dup { count: (opcode - 89) / 3 + 1, below: (opcode - 89) % 3 },
            95 => Swap,
            96..=115 => Binary([Add, Sub, Mul, Div, Rem][after(96) / 4], KINDS[after(96) % 4]),
            116..=119 => Negate(KINDS[after(116)]),
            120..=131 => Binary([Shl, Shr, UShr, And, Or, Xor][after(120) / 2], KINDS[after(120) % 2]),
            132 => Increment(self.byte()?.into(), (self.byte()? as i8).into()),
            133..=144 => {
                let (from, other) = (after(133) / 3, after(133) % 3);
                Convert { from: KINDS[from], to: KINDS[other + usize::from(other >= from)] }
            }
            145..=147 => Convert { from: Kind::Int, to: KINDS[5 + after(145)] },
            148 => Compare { kind: Kind::Long, unordered: 0 },
            149..=152 => Compare { kind: KINDS[2 + after(149) / 2], unordered: [-1, 1][after(149) % 2] },
            153..=164 => self.branch(CONDITIONS[after(153) % 6], Kind::Int, opcode < 159)?,
            165..=166 => self.branch(CONDITIONS[after(165)], Kind::Reference, false)?,
            167 => Goto(self.near_target()?),
            168 => Jsr(self.near_target()?),
            169 => Ret(self.byte()?.into()),
            170..=171 => Switch(self.switch(opcode == 170)?),
            172..=176 => Return(KINDS[after(172)]),
            177 => Return(Kind::Void),
            178 => GetStatic(self.short()?),
            179 => PutStatic(self.short()?),
            180 => GetField(self.short()?),
            181 => PutField(self.short()?),
            182..=186 => {
                use InvokeKind::*;
                let index = self.short()?;
                if opcode >= 185 {
                    self.short()?;
                }
                Invoke([Virtual, Special, Static, Interface, Dynamic][after(182)], index)
            }
            187 => New(self.short()?),
            188 => {
                use Kind::*;
                let kinds = [Boolean, Char, Float, Double, Byte, Short, Int, Long];
                NewPrimitiveArray(*kinds.get(usize::from(self.byte()?.checked_sub(4)?))?)
            }
            189 => NewReferenceArray(self.short()?),
            190 => ArrayLength,
            191 => Throw,
            192 => CheckCast(self.short()?),
            193 => InstanceOf(self.short()?),
            194 => MonitorEnter,
            195 => MonitorExit,
            196 => match self.byte()? {
                widened @ 21..=25 => Load(KINDS[usize::from(widened - 21)], self.short()?),
                widened @ 54..=58 => Store(KINDS[usize::from(widened - 54)], self.short()?),
                132 => Increment(self.short()?, self.short()? as i16),
                169 => Ret(self.short()?),
                _ => return None,
            },
            197 => NewMultiArray { index: self.short()?, dimensions: self.byte()? },
            198..=199 => self.branch(CONDITIONS[after(198)], Kind::Reference, true)?,
            200 => Goto(self.far_target()?),
            201 => Jsr(self.far_target()?),
            _ => return None,
        })
    }

    #[inline(always)]
    fn branch(&mut self, condition: Condition, kind: Kind, against_zero: bool) -> Option<Instruction<'a>> {
        Some(Instruction::If { condition, kind, against_zero, target: self.near_target()? })
    }

    fn switch(&mut self, dense: bool) -> Option<Switch<'a>> {
        self.position = self.position.next_multiple_of(4);
        let default = self.far_target()?;
        let low = if dense { Some(self.int()?) } else { None };
        let count = match low {
            Some(low) => usize::try_from(self.int()?.checked_sub(low)?).ok()? + 1,
            None => usize::try_from(self.int()?).ok()? * 2,
        };
        let words = self.code.get(self.position..)?.as_chunks().0.get(..count)?;
        self.position += 4 * count;
        let switch = Switch { default, bci: self.bci, low, words };
        let lands = switch.offsets().all(|(_, offset)| self.target(offset).is_some());
        (lands && switch.offsets().is_sorted_by(|a, b| a.0 < b.0)).then_some(switch)
    }

    fn target(&self, offset: i32) -> Option<Bci> {
        let target = Bci::try_from(i32::from(self.bci).checked_add(offset)?).ok()?;
        (usize::from(target) < self.code.len()).then_some(target)
    }

    fn near_target(&mut self) -> Option<Bci> {
        let offset = self.short()? as i16;
        self.target(offset.into())
    }

    fn far_target(&mut self) -> Option<Bci> {
        let offset = self.int()?;
        self.target(offset)
    }

    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let bytes = *self.code.get(self.position..)?.first_chunk()?;
        self.position += N;
        Some(bytes)
    }

    fn byte(&mut self) -> Option<u8> {
        self.bytes().map(u8::from_be_bytes)
    }

    fn short(&mut self) -> Option<u16> {
        self.bytes().map(u16::from_be_bytes)
    }

    fn int(&mut self) -> Option<i32> {
        self.bytes().map(i32::from_be_bytes)
    }
}
