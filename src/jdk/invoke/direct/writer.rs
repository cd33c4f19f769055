//! Writes the small class files of the direct linkers: no stack maps, no handlers, and only forward branches.

use rustc_hash::FxHashMap;

use crate::classfile::bytecode::InvokeKind;
use crate::classfile::{Access, Kind, descriptor, names};

/// The last in which any method of a class may set its final fields, as a lambda's factory does.
const VERSION: u16 = 52;
/// No code keeps more than this on its operand stack besides the arguments of its widest call.
const SPARE_STACK: usize = 5;

/// The instructions that are written as they are.
#[derive(Clone, Copy)]
pub enum Op {
    StoreElement = 83,
    Pop = 87,
    Dup = 89,
    Dup2 = 92,
    AddInts = 96,
    MultiplyInts = 104,
    CompareLongs = 148,
}

/// The conditions of branches.
#[derive(Clone, Copy)]
pub enum When {
    Zero = 153,
    NonZero = 154,
    IntsDiffer = 160,
    IntIsGreater = 163,
    SameObject = 165,
    ObjectsDiffer = 166,
    Always = 167,
    Null = 198,
}

/// The instructions whose operand is a class.
#[derive(Clone, Copy)]
pub enum ClassOp {
    Literal = opcode::LDC_W as isize,
    New = 187,
    NewArray = 189,
    CheckCast = 192,
    InstanceOf = 193,
}

#[derive(Clone, Copy)]
pub enum FieldOp {
    GetStatic = 178,
    Get = 180,
    Put = 181,
}

/// A method as a call names it.
#[derive(Clone, Copy)]
pub struct Callee<'a> {
    pub kind: InvokeKind,
    pub class: &'a [u8],
    pub is_in_interface: bool,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> Callee<'a> {
    pub fn constructor(class: &'a [u8], descriptor: &'a [u8]) -> Callee<'a> {
        Callee { kind: InvokeKind::Special, class, is_in_interface: false, name: names::CONSTRUCTOR, descriptor }
    }
}

/// Items with their count, as the tables of a class file have them.
#[derive(Default)]
struct Section {
    count: usize,
    bytes: Vec<u8>,
}

impl Section {
    fn add(&mut self, words: &[u16]) {
        self.count += 1;
        self.bytes.extend(big_endian(words));
    }
}

fn big_endian(words: &[u16]) -> impl Iterator<Item = u8> {
    words.iter().flat_map(|word| word.to_be_bytes())
}

#[derive(Default)]
pub struct ClassWriter {
    constants: Section,
    indices: FxHashMap<Vec<u8>, u16>,
    own_class: u16,
    interfaces: Section,
    fields: Section,
    methods: Section,
    /// Whether some size has not fit the bits that the format has for it.
    has_overflowed: bool,
}

impl ClassWriter {
    /// A final class that extends `Object`.
    pub fn new(name: &[u8]) -> ClassWriter {
        let mut class = ClassWriter { constants: Section { count: 1, bytes: Vec::new() }, ..ClassWriter::default() };
        class.own_class = class.class(name);
        class
    }

    pub fn implement(&mut self, interface: &[u8]) {
        let index = self.class(interface);
        self.interfaces.add(&[index]);
    }

    pub fn field(&mut self, access: Access, name: &[u8], descriptor: &[u8]) {
        let row = [access.bits(), self.utf8(name), self.utf8(descriptor), 0];
        self.fields.add(&row);
    }

    /// Adds a method whose code `write` writes, and answers as that does.
    pub fn method<T>(
        &mut self,
        access: Access,
        name: &[u8],
        descriptor: &[u8],
        write: impl FnOnce(&mut Code) -> T,
    ) -> T {
        let locals = descriptor::parameter_slots(descriptor) + usize::from(!access.contains(Access::STATIC));
        let mut code = Code { class: self, bytes: Vec::new(), locals, widest_call: 0 };
        let outcome = write(&mut code);
        let Code { bytes, locals, widest_call, .. } = code;
        self.has_overflowed |= locals.max(widest_call) > names::MAX_PARAMETER_SLOTS || bytes.len() > i16::MAX as usize;

        let length = bytes.len() as u16;
        let declaration = [access.bits(), self.utf8(name), self.utf8(descriptor), 1, self.utf8(b"Code")];
        self.methods.add(&declaration);
        let sizes = [0, length.wrapping_add(12), (widest_call + SPARE_STACK) as u16, locals as u16, 0, length];
        self.methods.bytes.extend(big_endian(&sizes).chain(bytes).chain([0; 4]));
        outcome
    }

    /// The class file, unless it has outgrown the format.
    pub fn finish(mut self) -> Option<Vec<u8>> {
        let access = Access::FINAL | Access::SUPER | Access::SYNTHETIC;
        let identity = [access.bits(), self.own_class, self.class(names::OBJECT)];
        let mut file: Vec<u8> = big_endian(&[0xcafe, 0xbabe, 0, VERSION]).collect();
        let sections =
            [(self.constants, &identity[..]), (self.interfaces, &[]), (self.fields, &[]), (self.methods, &[0])];
        for (section, following) in sections {
            file.extend(u16::try_from(section.count).ok()?.to_be_bytes());
            file.extend(section.bytes.into_iter().chain(big_endian(following)));
        }
        (!self.has_overflowed).then_some(file)
    }

    fn constant(&mut self, tag: u8, content: impl IntoIterator<Item = u8>) -> u16 {
        *self.indices.entry([tag].into_iter().chain(content).collect()).or_insert_with_key(|entry| {
            let index = self.constants.count as u16;
            self.constants.count += if tag == tag::LONG { 2 } else { 1 };
            self.constants.bytes.extend(entry);
            index
        })
    }

    fn utf8(&mut self, text: &[u8]) -> u16 {
        self.has_overflowed |= text.len() > u16::MAX.into();
        self.constant(tag::UTF8, (text.len() as u16).to_be_bytes().into_iter().chain(text.iter().copied()))
    }

    fn class(&mut self, name: &[u8]) -> u16 {
        let name = self.utf8(name);
        self.constant(tag::CLASS, name.to_be_bytes())
    }

    fn member(&mut self, tag: u8, class: &[u8], name: &[u8], descriptor: &[u8]) -> u16 {
        let texts = [self.utf8(name), self.utf8(descriptor)];
        let parts = [self.class(class), self.constant(tag::NAME_AND_TYPE, big_endian(&texts))];
        self.constant(tag, big_endian(&parts))
    }
}

mod tag {
    pub const UTF8: u8 = 1;
    pub const LONG: u8 = 5;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub const INTERFACE_METHOD: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
}

/// The first opcode of each family.
mod opcode {
    pub const SIPUSH: u8 = 17;
    pub const LDC_W: u8 = 19;
    pub const LDC2_W: u8 = 20;
    pub const ILOAD: u8 = 21;
    pub const ISTORE: u8 = 54;
    pub const I2L: u8 = 133;
    pub const IRETURN: u8 = 172;
    pub const INVOKEVIRTUAL: u8 = 182;
}

/// A kind's place in a family of opcodes: int, long, float, double, reference, void.
fn rank(kind: Kind) -> u8 {
    kind.on_stack() as u8 - Kind::Int as u8
}

/// A local variable.
#[derive(Clone, Copy)]
pub struct Local {
    pub kind: Kind,
    slot: u8,
}

impl Local {
    /// The receiver, or a static method's first parameter if that is a reference.
    pub const FIRST: Local = Local { kind: Kind::Reference, slot: 0 };

    /// The parameters of a method, after `skipped` slots.
    pub fn parameters(descriptor: &[u8], skipped: usize) -> impl Iterator<Item = Local> {
        descriptor::parameters(descriptor).map(Kind::of).scan(skipped, |next, kind| {
            let slot = std::mem::replace(next, *next + kind.slots());
            Some(Local { kind, slot: slot as u8 })
        })
    }
}

/// A branch whose target is yet to be written.
#[must_use]
pub struct Jump(usize);

pub struct Code<'a> {
    class: &'a mut ClassWriter,
    bytes: Vec<u8>,
    locals: usize,
    widest_call: usize,
}

impl Code<'_> {
    fn emit(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend(bytes);
        self
    }

    fn with_operand(&mut self, opcode: u8, operand: u16) -> &mut Self {
        self.emit(&[opcode]).emit(&operand.to_be_bytes())
    }

    pub fn op(&mut self, op: Op) -> &mut Self {
        self.emit(&[op as u8])
    }

    pub fn int(&mut self, value: i16) -> &mut Self {
        self.with_operand(opcode::SIPUSH, value as u16)
    }

    pub fn long(&mut self, value: i64) -> &mut Self {
        let index = self.class.constant(tag::LONG, value.to_be_bytes());
        self.with_operand(opcode::LDC2_W, index)
    }

    pub fn string(&mut self, modified_utf8: &[u8]) -> &mut Self {
        let text = self.class.utf8(modified_utf8);
        let index = self.class.constant(tag::STRING, text.to_be_bytes());
        self.with_operand(opcode::LDC_W, index)
    }

    pub fn load(&mut self, local: Local) -> &mut Self {
        self.emit(&[opcode::ILOAD + rank(local.kind), local.slot])
    }

    /// Pops a value into a new variable.
    pub fn store(&mut self, kind: Kind) -> Local {
        let local = Local { kind, slot: self.locals as u8 };
        self.locals += kind.slots();
        self.emit(&[opcode::ISTORE + rank(kind), local.slot]);
        local
    }

    /// Pops a reference into the place of a variable that is no longer needed.
    pub fn replace(&mut self, old: Local) -> Local {
        self.emit(&[opcode::ISTORE + rank(Kind::Reference), old.slot]);
        Local { kind: Kind::Reference, ..old }
    }

    /// A widening primitive conversion, or nothing if the kinds are one on the stack.
    pub fn widen(&mut self, from: Kind, to: Kind) -> &mut Self {
        // Each kind has three conversions, to the other kinds in their order.
        if rank(from) < rank(to) { self.emit(&[opcode::I2L + 3 * rank(from) + rank(to) - 1]) } else { self }
    }

    pub fn class_op(&mut self, op: ClassOp, class: &[u8]) -> &mut Self {
        let index = self.class.class(class);
        self.with_operand(op as u8, index)
    }

    pub fn field(&mut self, op: FieldOp, class: &[u8], name: &[u8], descriptor: &[u8]) -> &mut Self {
        let index = self.class.member(tag::FIELD, class, name, descriptor);
        self.with_operand(op as u8, index)
    }

    pub fn call(&mut self, callee: Callee) -> &mut Self {
        let tag = if callee.is_in_interface { tag::INTERFACE_METHOD } else { tag::METHOD };
        let index = self.class.member(tag, callee.class, callee.name, callee.descriptor);
        let slots = descriptor::parameter_slots(callee.descriptor) + usize::from(callee.kind.has_receiver());
        self.widest_call = self.widest_call.max(slots);
        self.with_operand(opcode::INVOKEVIRTUAL + callee.kind as u8, index);
        if callee.kind == InvokeKind::Interface { self.emit(&[slots as u8, 0]) } else { self }
    }

    /// Calls a method of one of the JDK's classes.
    pub fn invoke(&mut self, kind: InvokeKind, class: &str, name: &str, descriptor: &str) -> &mut Self {
        let [class, name, descriptor] = [class, name, descriptor].map(str::as_bytes);
        self.call(Callee { kind, class, is_in_interface: false, name, descriptor })
    }

    pub fn branch(&mut self, when: When) -> Jump {
        let jump = Jump(self.bytes.len());
        self.with_operand(when as u8, 0);
        jump
    }

    /// Makes the next instruction the target of these branches.
    pub fn land(&mut self, jumps: impl IntoIterator<Item = Jump>) -> &mut Self {
        for Jump(start) in jumps {
            let distance = (self.bytes.len() - start) as u16;
            self.bytes[start + 1..start + 3].copy_from_slice(&distance.to_be_bytes());
        }
        self
    }

    pub fn return_value(&mut self, kind: Kind) {
        self.emit(&[opcode::IRETURN + rank(kind)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classfile::bytecode::{Instruction, instructions};
    use crate::classfile::{PoolEntry, parse};

    fn static_method(descriptor: &[u8], write: impl FnOnce(&mut Code)) -> Option<Vec<u8>> {
        let mut class = ClassWriter::new(b"Sample");
        class.method(Access::STATIC, b"run", descriptor, write);
        class.finish()
    }

    #[test]
    fn the_decoder_reads_back_every_widening() {
        let kinds = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];
        for (from, to) in kinds.into_iter().flat_map(|from| kinds.map(|to| (from, to))).filter(|(from, to)| from < to) {
            let bytes = static_method(b"()V", |code| code.widen(from, to).return_value(to)).unwrap();
            let code = parse(&bytes).unwrap().methods[0].code.as_ref().unwrap().bytes;
            let decoded: Vec<_> = instructions(code).map(|(_, instruction)| instruction).collect();
            assert_eq!(decoded, [Instruction::Convert { from, to }, Instruction::Return(to)]);
        }
    }

    #[test]
    fn equal_constants_share_an_entry() {
        let bytes = static_method(b"()V", |code| code.long(7).long(7).string(b"run").return_value(Kind::Void)).unwrap();
        let pool = parse(&bytes).unwrap().constants.entries;
        for entry in [PoolEntry::Long(7), PoolEntry::Utf8(b"run")] {
            assert_eq!(pool.iter().filter(|&&other| other == entry).count(), 1);
        }
    }

    #[test]
    fn what_outgrows_the_format_is_refused() {
        assert!(static_method(b"()V", |code| _ = code.string(&[b'a'; 1 << 16])).is_none());
        assert!(static_method(b"()V", |code| (0..128).for_each(|_| _ = code.store(Kind::Long))).is_none());
        assert!(static_method(b"()V", |code| (0..1 << 15).for_each(|_| _ = code.op(Op::Dup))).is_none());
    }
}
