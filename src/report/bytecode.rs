//! A method's bytecode as people read it, and what its profile says of each instruction.

use std::sync::LazyLock;

use serde::Serialize;

use crate::classfile::bytecode::{self, Bci, Instruction};
use crate::classfile::{Constants, PoolEntry, attribute};
use crate::compiler::dump::{class_name, percent, shortened, times};
use crate::compiler::host::MethodId;
use crate::compiler::ir::Graph;
use crate::compiler::profile::{MethodProfile, SiteProfile, TypeProfile};
use crate::runtime::{MethodRef, text};

const WIDE: u8 = 0xc4;
const LONGEST_STRING: usize = 80;

/// By opcode.
static MNEMONICS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    "nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0 \
     fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc ldc_w ldc2_w iload lload fload dload aload iload_0 iload_1 \
     iload_2 iload_3 lload_0 lload_1 lload_2 lload_3 fload_0 fload_1 fload_2 fload_3 dload_0 dload_1 dload_2 dload_3 \
     aload_0 aload_1 aload_2 aload_3 iaload laload faload daload aaload baload caload saload istore lstore fstore \
     dstore astore istore_0 istore_1 istore_2 istore_3 lstore_0 lstore_1 lstore_2 lstore_3 fstore_0 fstore_1 fstore_2 \
     fstore_3 dstore_0 dstore_1 dstore_2 dstore_3 astore_0 astore_1 astore_2 astore_3 iastore lastore fastore dastore \
     aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub \
     lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr \
     lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s \
     lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt \
     if_icmple if_acmpeq if_acmpne goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn \
     return getstatic putstatic getfield putfield invokevirtual invokespecial invokestatic invokeinterface \
     invokedynamic new newarray anewarray arraylength athrow checkcast instanceof monitorenter monitorexit wide \
     multianewarray ifnull ifnonnull goto_w jsr_w"
        .split(' ')
        .collect()
});

#[derive(Serialize)]
pub struct Line {
    bci: Bci,
    line: Option<u16>,
    mnemonic: &'static str,
    operands: String,
}

#[derive(Serialize)]
pub struct Profile {
    pub method: MethodId,
    invocations: u32,
    notes: Vec<(Bci, String)>,
}

pub fn listing(method: MethodRef) -> Vec<Line> {
    let line = |(bci, instruction): (Bci, Instruction)| {
        let opcode = &method.code[bci.into()..];
        let mnemonic = MNEMONICS[usize::from(opcode[usize::from(opcode[0] == WIDE)])];
        Line { bci, line: method.line_number(bci), mnemonic, operands: operands(method, bci, instruction, mnemonic) }
    };
    bytecode::instructions(method.code).map(line).collect()
}

fn operands(method: MethodRef, bci: Bci, instruction: Instruction, mnemonic: &str) -> String {
    use Instruction::*;
    let constants = method.holder().constants;
    let is_spelled_out = mnemonic.contains('_');
    // A variable's scope begins after the store that first gives it a value.
    let next = bytecode::decode(method.code, bci).map_or(bci, |decoded| decoded.1);
    let variable = |slot: u16| {
        let table = method.attribute("LocalVariableTable");
        let name =
            [next, bci].into_iter().find_map(|at| constants.utf8(attribute::local_variable_name(table?, slot, at)?));
        name.map_or(String::new(), |name| format!("({})", text(name)))
    };
    let operands = match instruction {
        ConstInt(value) if !is_spelled_out => value.to_string(),
        Load(_, slot) | Store(_, slot) if is_spelled_out => variable(slot),
        Load(_, slot) | Store(_, slot) | Ret(slot) => format!("{slot} {}", variable(slot)),
        Increment(slot, step) => format!("{slot}, {step} {}", variable(slot)),
        If { target, .. } | Goto(target) | Jsr(target) => format!("→ {target}"),
        Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key} → {target}, ")).collect();
            format!("{cases}default → {}", switch.default)
        }
        NewPrimitiveArray(kind) => kind.name().into(),
        NewMultiArray { index, dimensions } => format!("{}, {dimensions}", entry(constants, index)),
        LoadConstant { index, .. } | New(index) | NewReferenceArray(index) | CheckCast(index) | InstanceOf(index) => {
            entry(constants, index)
        }
        GetStatic(index) | PutStatic(index) | GetField(index) | PutField(index) | Invoke(_, index) => {
            entry(constants, index)
        }
        _ => String::new(),
    };
    operands.trim_end().into()
}

fn entry(constants: Constants, index: u16) -> String {
    let utf8 = |index| text(constants.utf8(index).unwrap_or_default());
    match constants.get(index) {
        PoolEntry::Int(value) => value.to_string(),
        PoolEntry::Long(value) => format!("{value}L"),
        PoolEntry::Float(value) => format!("{value:?}f"),
        PoolEntry::Double(value) => format!("{value:?}"),
        PoolEntry::String(content) => format!("\"{}\"", shortened(&utf8(content), LONGEST_STRING)),
        PoolEntry::Class(name) if utf8(name).starts_with('[') => utf8(name).into(),
        PoolEntry::Class(name) => utf8(name).rsplit('/').next().unwrap_or_default().into(),
        PoolEntry::MethodType(descriptor) => utf8(descriptor).into(),
        PoolEntry::MethodHandle { member, .. } => format!("handle of {}", entry(constants, member)),
        _ => match constants.member(index) {
            Some(member) if member.class == 0 => text(member.name).into(),
            Some(member) => format!("{}.{}", entry(constants, member.class), text(member.name)),
            None => format!("#{index}"),
        },
    }
}

impl Profile {
    /// As it is now.
    pub fn of(graph: &Graph, method: MethodId) -> Profile {
        let MethodProfile { invocations, sites, exceptions, failures, .. } = graph.host.profile(method);
        let sites = sites.iter().map(|(&bci, site)| (bci, site_note(graph, site)));
        let exceptions = exceptions.iter().map(|&bci| (bci, "has thrown".into()));
        let failures = failures.iter().map(|&(bci, reason)| (bci, format!("a speculation has failed: {reason:?}")));
        Profile { method, invocations, notes: sites.chain(exceptions).chain(failures).collect() }
    }
}

fn site_note(graph: &Graph, site: &SiteProfile) -> String {
    let shares = |parts: Vec<(String, u32)>| {
        let total: u64 = parts.iter().map(|part| u64::from(part.1)).sum();
        let seen = parts.iter().filter(|part| part.1 > 0);
        let seen: Vec<_> =
            seen.map(|(name, count)| format!("{name} {}", percent(f64::from(*count) / total as f64))).collect();
        if total == 0 { "never reached".into() } else { format!("{}: {}", times(total), seen.join(", ")) }
    };
    match site {
        &SiteProfile::Branch { taken, not_taken } => {
            shares(vec![("jumps".into(), taken), ("goes on".into(), not_taken)])
        }
        SiteProfile::Switch(counts) => {
            let name = |case: usize| if case == counts.len() { "default".into() } else { format!("case no. {case}") };
            shares(counts.iter().zip(1..).map(|(&count, case)| (name(case), count)).collect())
        }
        SiteProfile::Call { count: 0 } => "never reached".into(),
        &SiteProfile::Call { count } => times(count.into()),
        SiteProfile::Types(TypeProfile { classes, others: 0, saw_null: true }) if classes.is_empty() => {
            "only null".into()
        }
        SiteProfile::Types(TypeProfile { classes, others, saw_null }) => {
            let classes = classes.iter().map(|&(class, count)| (class_name(graph, class), count));
            shares(classes.chain([("others".into(), *others)]).collect()) + if *saw_null { ", and null" } else { "" }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mnemonics_are_at_their_opcodes() {
        let opcodes = [0x10, 0x2a, 0x57, 0x60, 0x84, 0x99, 0xb6, WIDE.into(), 0xc9];
        let expected = ["bipush", "aload_0", "pop", "iadd", "iinc", "ifeq", "invokevirtual", "wide", "jsr_w"];
        assert_eq!(opcodes.map(|opcode: usize| MNEMONICS[opcode]), expected);
    }
}
