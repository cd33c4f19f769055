//! A small x86-64 assembler over iced's encoder. Its output is position-independent.
//!
//! Instructions are encoded as they come. Jumps and padding, whose sizes depend on where labels end up, are only
//! noted, and [`Assembler::finish`] gives each jump its short form where that reaches.

mod instructions;
mod layout;
mod operand;
#[cfg(test)]
mod tests;
mod vector;

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};
pub use instructions::{Alu, Shift};
pub use layout::Assembly;
use layout::{Gap, GapKind, Position, Reference};
pub use operand::*;
use rustc_hash::FxHashMap;
pub use vector::Lanes;

/// Every method panics on an instruction that does not exist, or a label that is never bound.
pub struct Assembler {
    encoder: Encoder,
    /// How many bytes the encoder holds.
    length: u32,
    gaps: Vec<Gap>,
    labels: Vec<Option<Position>>,
    references: Vec<Reference>,
    constants: FxHashMap<Vec<u8>, Label>,
    tables: Vec<(Label, Vec<Label>)>,
}

impl Default for Assembler {
    fn default() -> Assembler {
        Assembler {
            encoder: Encoder::new(64),
            length: 0,
            gaps: Vec::new(),
            labels: Vec::new(),
            references: Vec::new(),
            constants: FxHashMap::default(),
            tables: Vec::new(),
        }
    }
}

impl Assembler {
    pub fn label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.position());
    }

    /// A new label, bound to the next instruction.
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    /// Emits any instruction that names no label.
    pub fn emit(&mut self, instruction: &Instruction) {
        let encoded = self.encoder.encode(instruction, 0);
        self.length += encoded.unwrap_or_else(|error| panic!("cannot encode {:?}: {error}", instruction.code())) as u32;
    }

    /// Emits `code`, giving `width` to each [`Operand::General`].
    pub fn op(&mut self, code: Code, width: Width, operands: &[Operand]) {
        self.emit_with_labels(&instruction(code, width, operands), operands);
    }

    fn emit_with_labels(&mut self, instruction: &Instruction, operands: &[Operand]) {
        self.emit(instruction);
        for operand in operands {
            if let &Operand::Relative(target) = operand {
                let offsets = self.encoder.get_constant_offsets();
                let field = 4 + offsets.immediate_size() as u32;
                self.references.push(Reference { end: self.position(), field, origin: None, target });
            }
        }
    }

    /// Like [`Assembler::op`], with the `lock` prefix.
    pub fn locked(&mut self, code: Code, width: Width, operands: &[Operand]) {
        let mut instruction = instruction(code, width, operands);
        instruction.set_has_lock_prefix(true);
        self.emit(&instruction);
    }

    pub fn jump(&mut self, target: Label) {
        self.gap(GapKind::Jump(None, target));
    }

    pub fn jump_if(&mut self, condition: Condition, target: Label) {
        self.gap(GapKind::Jump(Some(condition), target));
    }

    pub fn call_label(&mut self, target: Label) {
        self.emit(&Instruction::with_branch(Code::Call_rel32_64, 0).expect("a call takes a target"));
        self.references.push(Reference { end: self.position(), field: 4, origin: None, target });
    }

    /// Pads with no-ops to a multiple of `boundary`, unless that takes more than `most` bytes.
    pub fn align(&mut self, boundary: u32, most: u32) {
        self.gap(GapKind::Align { boundary, most });
    }

    /// Sixteen aligned bytes after the code. A narrower load reads the low end.
    pub fn constant(&mut self, bits: u128) -> Label {
        self.table(bits.to_le_bytes().into())
    }

    /// Bytes after the code, aligned to sixteen.
    pub fn table(&mut self, mut bytes: Vec<u8>) -> Label {
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        if let Some(&label) = self.constants.get(&bytes) {
            return label;
        }
        let label = self.label();
        self.constants.insert(bytes, label);
        label
    }

    /// A table after the code, of each target's 32-bit distance from the table's start.
    pub fn jump_table(&mut self, targets: Vec<Label>) -> Label {
        let label = self.label();
        self.tables.push((label, targets));
        label
    }

    pub fn finish(mut self) -> Assembly {
        let code_end = self.here();
        self.emit_data();
        layout::link(&self.encoder.take_buffer(), &self.gaps, &self.labels, &self.references, code_end)
    }

    fn emit_data(&mut self) {
        let mut constants: Vec<_> = std::mem::take(&mut self.constants).into_iter().collect();
        constants.sort_unstable_by_key(|(_, label)| label.0);
        if !constants.is_empty() || !self.tables.is_empty() {
            self.align(16, 15);
        }
        for (bytes, label) in constants {
            self.bind(label);
            self.data(&bytes);
        }
        for (table, targets) in std::mem::take(&mut self.tables) {
            self.bind(table);
            for target in targets {
                self.data(&[0; 4]);
                self.references.push(Reference { end: self.position(), field: 4, origin: Some(table), target });
            }
        }
    }

    fn data(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.encoder.write_u8(byte));
        self.length += bytes.len() as u32;
    }

    fn gap(&mut self, kind: GapKind) {
        self.gaps.push(Gap { at: self.length, kind });
    }

    fn position(&self) -> Position {
        Position { bytes: self.length, gaps: self.gaps.len() as u32 }
    }
}

/// An operand as iced's constructors take it.
#[derive(Clone, Copy)]
enum Part {
    R(Register),
    M(MemoryOperand),
    I(i32),
}

fn instruction(code: Code, width: Width, operands: &[Operand]) -> Instruction {
    let built = try_instruction(code, width, operands);
    built.unwrap_or_else(|error| panic!("{code:?} does not take {operands:?}: {error}"))
}

fn try_instruction(code: Code, width: Width, operands: &[Operand]) -> Result<Instruction, IcedError> {
    use Part::{I, M, R};
    let mut parts = [I(0); 4];
    for (part, operand) in parts.iter_mut().zip(operands) {
        *part = match *operand {
            Operand::General(register) => R(register.sized(width)),
            Operand::Register(register) => R(register),
            Operand::Memory(memory) => M(memory.into()),
            Operand::Relative(_) => M(MemoryOperand::with_base_displ_size(Register::RIP, 0, 8)),
            Operand::Immediate(value) => I(value),
        };
    }
    match parts[..operands.len()] {
        [] => Ok(Instruction::with(code)),
        [R(a)] => Instruction::with1(code, a),
        [M(a)] => Instruction::with1(code, a),
        [I(a)] => Instruction::with1(code, a),
        [R(a), R(b)] => Instruction::with2(code, a, b),
        [R(a), M(b)] => Instruction::with2(code, a, b),
        [R(a), I(b)] => Instruction::with2(code, a, b),
        [M(a), R(b)] => Instruction::with2(code, a, b),
        [M(a), I(b)] => Instruction::with2(code, a, b),
        [R(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), M(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), I(c)] => Instruction::with3(code, a, b, c),
        [R(a), M(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), M(b), I(c)] => Instruction::with3(code, a, b, c),
        [M(a), R(b), I(c)] => Instruction::with3(code, a, b, c),
        [M(a), R(b), R(c)] => Instruction::with3(code, a, b, c),
        [R(a), R(b), R(c), R(d)] => Instruction::with4(code, a, b, c, d),
        [R(a), R(b), R(c), I(d)] => Instruction::with4(code, a, b, c, d),
        [R(a), R(b), M(c), I(d)] => Instruction::with4(code, a, b, c, d),
        _ => panic!("{code:?} does not take {operands:?}"),
    }
}
