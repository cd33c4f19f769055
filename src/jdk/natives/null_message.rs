//! The message of a `NullPointerException` that an instruction threw (JEP 358): what failed, and which expression was
//! null. The expression is rebuilt by following the value back through the bytecode.

use rustc_hash::{FxHashMap, FxHashSet};

use super::binding::Table;
use crate::classfile::bytecode::{self, Bci, Instruction, InvokeKind};
use crate::classfile::{Kind, Member, attribute, descriptor, flow, names};
use crate::heap::Ref;
use crate::runtime::backtrace::throwing_frame;
use crate::runtime::exceptions::source_type;
use crate::runtime::{MethodRef, Result, Thread, strings, text};

pub static NATIVES: Table = crate::natives! {
    "java/lang/NullPointerException" { "getExtendedNPEMessage" => extended_message }
};

/// How many fields and arrays deep an expression is spelled out.
const MAX_DETAIL: u32 = 5;
/// The limit that also counts indices within indices.
const MAX_NESTING: u32 = 16;

fn extended_message(thread: &Thread, exception: Ref) -> Result<Option<Ref>> {
    let message = throwing_frame(exception).and_then(|frame| Code::of(frame.method)?.message(frame.bci));
    message.map(|message| strings::new(thread, &message)).transpose()
}

/// A method's code, ready to be read backwards.
struct Code {
    method: MethodRef,
    depths: Vec<u16>,
    /// What can run directly before each instruction, exceptions aside.
    predecessors: FxHashMap<Bci, Vec<Bci>>,
}

impl Code {
    fn of(method: MethodRef) -> Option<Code> {
        let depths = flow::depths(&method.body()).ok()?;
        let mut predecessors = FxHashMap::<Bci, Vec<Bci>>::default();
        let reachable =
            bytecode::instructions(method.code).filter(|&(bci, _)| depths[usize::from(bci)] != flow::UNREACHABLE);
        for (bci, instruction) in reachable {
            let mut add = |next| predecessors.entry(next).or_default().push(bci);
            instruction.for_each_target(&mut add);
            if instruction.falls_through() {
                add(bytecode::decode(method.code, bci)?.1);
            }
        }
        Some(Code { method, depths, predecessors })
    }

    fn instruction(&self, bci: Bci) -> Option<Instruction<'static>> {
        bytecode::decode(self.method.code, bci).map(|(instruction, _)| instruction)
    }

    fn member(&self, index: u16) -> Option<Member<'static>> {
        self.method.holder().constants.member(index)
    }

    /// The place on the stack of an instruction's first operand, or of its result if it has none.
    fn first_operand(&self, bci: Bci) -> Option<u16> {
        let (pops, _) = flow::stack_effect(&self.instruction(bci)?, self.method.holder().constants)?;
        self.depths[usize::from(bci)].checked_sub(pops)
    }

    fn message(&self, bci: Bci) -> Option<String> {
        let failure = self.failure(bci)?;
        let producer = self.producer(bci, self.first_operand(bci)?);
        Some(
            match producer
                .and_then(|producer| self.instruction(producer).zip(self.expression(producer, MAX_DETAIL, MAX_NESTING)))
            {
                Some((Instruction::Invoke(..), call)) => {
                    format!("{failure} because the return value of \"{call}\" is null")
                }
                Some((_, expression)) => format!("{failure} because \"{expression}\" is null"),
                None => failure,
            },
        )
    }

    /// `None` if the instruction does not throw by itself, as when it is the call of the exception's constructor.
    fn failure(&self, bci: Bci) -> Option<String> {
        let elements = |kind: Kind| if kind == Kind::Byte { "byte/boolean" } else { kind.name() };
        Some(match self.instruction(bci)? {
            Instruction::ArrayLoad(kind) => format!("Cannot load from {} array", elements(kind)),
            Instruction::ArrayStore(kind) => format!("Cannot store to {} array", elements(kind)),
            Instruction::ArrayLength => "Cannot read the array length".into(),
            Instruction::Throw => "Cannot throw exception".into(),
            Instruction::MonitorEnter => "Cannot enter synchronized block".into(),
            Instruction::MonitorExit => "Cannot exit synchronized block".into(),
            Instruction::GetField(index) => format!("Cannot read field \"{}\"", text(self.member(index)?.name)),
            Instruction::PutField(index) => format!("Cannot assign field \"{}\"", text(self.member(index)?.name)),
            Instruction::Invoke(kind, index)
                if kind.has_receiver() && self.member(index)?.name != names::CONSTRUCTOR =>
            {
                format!("Cannot invoke \"{}\"", self.method_name(index)?)
            }
            _ => return None,
        })
    }

    /// The one instruction that pushed what is at this place on the stack before `bci`, if there is only one.
    fn producer(&self, bci: Bci, place: u16) -> Option<Bci> {
        let (mut pending, mut seen, mut found) = (vec![(bci, place)], FxHashSet::default(), None);
        while let Some((bci, place)) = pending.pop() {
            for &earlier in self.predecessors.get(&bci)? {
                let first = self.first_operand(earlier)?;
                let former_place = match (place.checked_sub(first), self.instruction(earlier)?) {
                    (None, _) | (_, Instruction::CheckCast(_)) => place,
                    (Some(above), Instruction::Swap) => first + 1 - above,
                    (Some(above), Instruction::Dup { count, below }) if above < count.into() => {
                        place + u16::from(below)
                    }
                    (_, Instruction::Dup { count, .. }) => place - u16::from(count),
                    _ if *found.get_or_insert(earlier) == earlier => continue,
                    _ => return None,
                };
                pending.extend(seen.insert((earlier, former_place)).then_some((earlier, former_place)));
            }
        }
        found
    }

    /// What the instruction at `bci` pushes, in Java's syntax.
    fn expression(&self, bci: Bci, detail: u32, nesting: u32) -> Option<String> {
        let (deeper, nesting) = (detail.checked_sub(1)?, nesting.checked_sub(1)?);
        let operand = |position: u16, detail| {
            self.expression(self.producer(bci, self.first_operand(bci)? + position)?, detail, nesting)
        };
        Some(match self.instruction(bci)? {
            Instruction::ConstNull => "null".into(),
            Instruction::ConstInt(value) => value.to_string(),
            Instruction::Load(Kind::Int | Kind::Reference, slot) => self.variable_name(bci, slot),
            Instruction::ArrayLoad(Kind::Int | Kind::Reference) => {
                let array = operand(0, deeper).unwrap_or("<array>".into());
                let index = operand(1, detail).unwrap_or("...".into());
                format!("{array}[{index}]")
            }
            Instruction::GetStatic(index) => self.qualified_name(self.member(index)?)?,
            Instruction::GetField(index) => {
                operand(0, deeper).map_or(String::new(), |object| object + ".") + &text(self.member(index)?.name)
            }
            Instruction::Invoke(kind, index) if kind != InvokeKind::Dynamic => self.method_name(index)?,
            _ => return None,
        })
    }

    fn variable_name(&self, bci: Bci, slot: u16) -> String {
        let declared = self
            .method
            .attribute("LocalVariableTable")
            .and_then(|table| attribute::local_variable_name(table, slot, bci));
        if let Some(name) = declared.and_then(|name| self.method.holder().constants.utf8(name)) {
            return text(name).into();
        }
        let mut starts =
            self.method.argument_kinds.iter().scan(0, |next, kind| Some(std::mem::replace(next, *next + kind.slots())));
        match starts.position(|start| start == usize::from(slot)).filter(|_| !self.may_be_assigned(bci, slot)) {
            Some(0) if !self.method.is_static() => "this".into(),
            Some(position) => format!("<parameter{}>", position + usize::from(self.method.is_static())),
            None => format!("<local{slot}>"),
        }
    }

    /// Whether a store to the variable can come before `bci`.
    fn may_be_assigned(&self, bci: Bci, slot: u16) -> bool {
        let (mut pending, mut seen) = (vec![bci], FxHashSet::default());
        while let Some(bci) = pending.pop() {
            pending.extend(self.predecessors.get(&bci).into_iter().flatten().filter(|&&earlier| seen.insert(earlier)));
        }
        seen.into_iter()
            .any(|earlier| matches!(self.instruction(earlier), Some(Instruction::Store(_, stored)) if stored == slot))
    }

    fn qualified_name(&self, member: Member) -> Option<String> {
        let class = match self.method.holder().constants.class_name(member.class)? {
            b"java/lang/Object" => "Object".into(),
            b"java/lang/String" => "String".into(),
            name => text(name).replace('/', "."),
        };
        Some(format!("{class}.{}", text(member.name)))
    }

    fn method_name(&self, index: u16) -> Option<String> {
        let member = self.member(index)?;
        // As on `java`, a parameter's type is shortened by its first letters alone: `StringBuilder` is too.
        let shorten = |name: String| match name.strip_prefix("java.lang.") {
            Some(short) if short.starts_with("Object") || short.starts_with("String") => short.into(),
            _ => name,
        };
        let parameters: Vec<String> = descriptor::parameters(member.descriptor).map(source_type).map(shorten).collect();
        Some(format!("{}({})", self.qualified_name(member)?, parameters.join(", ")))
    }
}
