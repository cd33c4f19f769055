use iced_x86::{Decoder, DecoderOptions, Mnemonic};

use super::*;

fn decode(assembly: &Assembly) -> Vec<Instruction> {
    Decoder::new(64, &assembly.bytes[..assembly.code_size as usize], DecoderOptions::NONE).into_iter().collect()
}

fn bytes_of(write: impl FnOnce(&mut Assembler)) -> Vec<u8> {
    let mut asm = Assembler::default();
    write(&mut asm);
    asm.finish().bytes
}

#[test]
fn operands_take_their_shortest_form() {
    assert_eq!(bytes_of(|asm| asm.mov(Width::Dword, RAX, RCX.at(0))), [0x8b, 0x01]);
    assert_eq!(bytes_of(|asm| asm.mov(Width::Dword, RAX, RBP.at(0))), [0x8b, 0x45, 0x00]);
    assert_eq!(bytes_of(|asm| asm.mov(Width::Dword, RAX, RCX.at(-200))), [0x8b, 0x81, 0x38, 0xff, 0xff, 0xff]);
    assert_eq!(bytes_of(|asm| asm.mov(Width::Byte, Memory::absolute(16), RSI)), [0x40, 0x88, 0x34, 0x25, 16, 0, 0, 0]);
    assert_eq!(bytes_of(|asm| asm.lea(Width::Dword, RAX, Memory::absolute(0).indexed(RCX, 1))), [0x8d, 0x04, 0x09]);
    let negative = Memory::absolute(-1).indexed(RCX, 3);
    assert_eq!(bytes_of(|asm| asm.lea(Width::Dword, RAX, negative)), [0x8d, 0x04, 0xcd, 0xff, 0xff, 0xff, 0xff]);
    assert_eq!(bytes_of(|asm| asm.alu(Alu::Sub, Width::Qword, RSP, 8)), [0x48, 0x83, 0xec, 8]);
    assert_eq!(bytes_of(|asm| asm.mov_constant(RAX, 0xffff_ffff)), [0xb8, 0xff, 0xff, 0xff, 0xff]);
    assert_eq!(bytes_of(|asm| asm.mov_constant(RAX, -1)), [0x48, 0xc7, 0xc0, 0xff, 0xff, 0xff, 0xff]);
}

#[test]
fn jumps_reach_their_labels_among_padding() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut asm = Assembler::default();
    let labels: Vec<_> = (0..300).map(|_| asm.label()).collect();
    let mut targets = Vec::new();
    for (index, &label) in labels.iter().enumerate() {
        if index % 7 == 0 {
            asm.align(16, 15);
        }
        asm.bind(label);
        (0..random.u8(..4)).for_each(|_| asm.mov(Width::Dword, RAX, 1));
        let target = labels[random.usize(index.saturating_sub(20)..labels.len().min(index + 20))];
        match random.u8(..3) {
            0 => asm.jump(target),
            1 => asm.jump_if(Condition::Less, target),
            _ => asm.call_label(target),
        }
        targets.push(target);
    }
    let assembly = asm.finish();
    let jumps: Vec<_> = decode(&assembly)
        .into_iter()
        .filter(|instruction| !matches!(instruction.mnemonic(), Mnemonic::Mov | Mnemonic::Nop))
        .collect();
    let reached: Vec<_> = jumps.iter().map(|jump| jump.near_branch_target() as u32).collect();
    assert_eq!(reached, targets.iter().map(|&target| assembly.offset(target)).collect::<Vec<_>>());
    assert!(jumps.iter().any(|jump| jump.len() == 2) && jumps.iter().any(|jump| jump.len() == 6));
    assert!(labels.iter().step_by(7).all(|&label| assembly.offset(label).is_multiple_of(16)));
}

#[test]
fn constants_and_tables_follow_the_code() {
    let mut asm = Assembler::default();
    let (start, constant) = (asm.here(), asm.constant(0xabcd));
    assert_eq!(asm.constant(0xabcd), constant);
    let table = asm.jump_table(vec![start]);
    asm.alu(Alu::Cmp, Width::Dword, constant, 1000);
    asm.lea(Width::Qword, RAX, table);
    let assembly = asm.finish();
    let addresses: Vec<_> = decode(&assembly).iter().map(Instruction::ip_rel_memory_address).collect();
    assert_eq!(addresses, [32, 48]);
    assert_eq!(assembly.bytes[32..34], [0xcd, 0xab]);
    assert_eq!(assembly.bytes[48..], (-48i32).to_le_bytes());
}
