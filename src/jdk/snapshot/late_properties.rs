//! Some programs set one of the JDK's properties in `main`, before they first use the class that reads it. In a snapshot
//! that class may have read it already, so such a program is started again without one, before any of its code has run.

use std::os::unix::process::CommandExt;
use std::process::Command;

use super::key::may_have_been_read;
use crate::classfile::PoolEntry;
use crate::classfile::bytecode::{self, Instruction};
use crate::jdk::launcher::refuse;
use crate::runtime::ClassRef;

const NO_SNAPSHOT: &str = "-Xshare:off";
const SETTER: &[u8] = b"setProperty";
/// How many instructions may compute a property's value.
const LONGEST_VALUE: usize = 8;

pub fn restart_if_set_by(main_class: ClassRef) {
    let mut arguments = std::env::args_os();
    let (program, mut arguments) = (arguments.next().unwrap_or_default(), arguments.peekable());
    // A later option may have turned the snapshot on again.
    if sets_one(main_class) && arguments.peek().is_none_or(|first| first != NO_SNAPSHOT) {
        let error = Command::new("/proc/self/exe").arg0(program).arg(NO_SNAPSHOT).args(arguments).exec();
        refuse(format_args!("cannot start again without the snapshot: {error}"), "Give -Xshare:off.");
    }
}

fn sets_one(class: ClassRef) -> bool {
    let constants = class.constants;
    let names_one = |instruction: &Instruction| {
        if let Instruction::LoadConstant { index, .. } = *instruction
            && let PoolEntry::String(text) = constants.get(index)
        {
            constants.utf8(text).is_some_and(|name| may_have_been_read(&String::from_utf8_lossy(name)))
        } else {
            false
        }
    };
    let is_setter = |instruction: &Instruction| {
        matches!(*instruction, Instruction::Invoke(_, index)
            if constants.member(index).is_some_and(|member| member.name == SETTER))
    };
    let has_assignment = |code| {
        let all: Vec<Instruction> = bytecode::instructions(code).map(|(_, instruction)| instruction).collect();
        let is_assigned = |at: usize| {
            let mut after = all[at + 1..].iter().take(LONGEST_VALUE + 1);
            // A name that goes straight to a call is its last argument, as for `getProperty`.
            !matches!(after.next(), Some(Instruction::Invoke(..))) && after.any(is_setter)
        };
        (0..all.len()).any(|at| names_one(&all[at]) && is_assigned(at))
    };
    (1..constants.count() as u16).any(|index| constants.utf8(index) == Some(SETTER))
        && class.methods.iter().any(|method| has_assignment(method.code))
}
