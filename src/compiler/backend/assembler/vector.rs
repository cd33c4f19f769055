//! Vector instructions, by mnemonic. Each has up to six forms, for two encodings and three sizes, and its operands
//! say which is meant.

use std::sync::LazyLock;

use iced_x86::{Code, Encoder, Instruction, Mnemonic, Register};

use super::{Assembler, Operand, Width, try_instruction};

/// The first byte of an instruction that can have a mask.
const EVEX: u8 = 0x62;

/// The forms of all instructions, by mnemonic. VEX forms, which are shorter, come before EVEX ones.
static FORMS: LazyLock<Vec<Code>> = LazyLock::new(|| {
    let mut codes: Vec<Code> = Code::values().collect();
    codes.sort_by_key(|code| code.mnemonic());
    codes
});

/// The lanes that an instruction writes.
#[derive(Clone, Copy)]
pub enum Lanes {
    All,
    /// Those in this mask register. The others keep their value.
    Only(Register),
    /// As `Only`, but the others become zero.
    Zeroing(Register),
}

impl Assembler {
    /// Emits the shortest form that takes these operands. An [`Operand::General`] has 64 bits.
    pub fn vector(&mut self, mnemonic: Mnemonic, lanes: Lanes, operands: &[Operand]) {
        let first = FORMS.partition_point(|code| code.mnemonic() < mnemonic);
        let mut forms = FORMS[first..].iter().take_while(|code| code.mnemonic() == mnemonic);
        let mut trial = Encoder::new(64);
        let fitting = forms.find_map(|&code| {
            let instruction = masked(try_instruction(code, Width::Qword, operands).ok()?, lanes);
            trial.set_buffer(Vec::new());
            trial.encode(&instruction, 0).ok()?;
            (matches!(lanes, Lanes::All) || trial.take_buffer()[0] == EVEX).then_some(instruction)
        });
        self.emit_with_labels(&fitting.unwrap_or_else(|| panic!("{mnemonic:?} does not take {operands:?}")), operands);
    }
}

fn masked(mut instruction: Instruction, lanes: Lanes) -> Instruction {
    if let Lanes::Only(mask) | Lanes::Zeroing(mask) = lanes {
        instruction.set_op_mask(mask);
        instruction.set_zeroing_masking(matches!(lanes, Lanes::Zeroing(_)));
    }
    instruction
}
