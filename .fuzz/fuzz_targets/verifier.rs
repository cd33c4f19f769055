//! Any method verifies or gives an error, both by its stack map and by inference. A method that verifies is
//! structurally sound, and the collector's analysis finds a value of the right kind in each local that it loads.

#![no_main]

use jitvm_fuzz::classfile::bytecode::{Instruction, instructions};
use jitvm_fuzz::classfile::flow::{self, Body};
use jitvm_fuzz::classfile::verifier::{Hierarchy, Holder, LoadFailed, verify};
use jitvm_fuzz::classfile::{self, Member, attribute, names};

const WITHOUT_STACK_MAPS: u16 = 49;
/// Each load that is checked costs an analysis of the whole method.
const LOADS_CHECKED: usize = 8;

/// Every class is a subclass of all others, so that code gets as far as it can.
struct Permissive;

impl Hierarchy for Permissive {
    fn is_interface(&mut self, _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(false)
    }

    fn is_subclass(&mut self, _: &[u8], _: &[u8]) -> Result<bool, LoadFailed> {
        Ok(true)
    }

    fn common_superclass(&mut self, _: &[u8], _: &[u8]) -> Result<&'static [u8], LoadFailed> {
        Ok(names::OBJECT)
    }

    fn is_protected_elsewhere(&mut self, _: &[u8], member: Member) -> bool {
        member.name == b"clone"
    }

    fn holder_declares_field(&mut self, _: Member) -> bool {
        true
    }
}

fn check_loads(body: &Body) {
    let loads = Vec::from_iter(instructions(body.code).filter_map(|(bci, instruction)| match instruction {
        Instruction::Load(kind, local) => Some((bci, kind, usize::from(local))),
        _ => None,
    }));
    for &(bci, kind, local) in loads.iter().step_by(1 + loads.len() / LOADS_CHECKED) {
        flow::slot_kinds(body, bci).iter().for_each(|state| assert_eq!(state[local].value(), Some(kind), "at {bci}"));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = classfile::parse(bytes) else { return };
    for method in &class.methods {
        let Some((body, code)) = Body::of(method, class.constants.view()).zip(method.code.as_ref()) else { continue };
        let verifies = [class.major, WITHOUT_STACK_MAPS].map(|major| {
            let holder =
                Holder { major, name: class.name, super_name: class.super_name, interfaces: &class.interfaces };
            let stack_map = attribute::find(&code.attributes, "StackMapTable");
            verify(&holder, method.name, &body, stack_map, &mut Permissive).is_ok()
        });
        if verifies.contains(&true) {
            flow::depths(&body).unwrap();
            check_loads(&body);
        }
    }
});
