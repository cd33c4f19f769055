//! Any bytes parse or give an error. In a class that parses, whatever the VM looks up without checking is there.

#![no_main]

use jitvm_fuzz::classfile::{self, PoolEntry, descriptor, names};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = classfile::parse(bytes) else { return };
    let constants = class.constants.view();
    for (index, entry) in class.constants.entries.iter().enumerate() {
        use PoolEntry::*;
        let member = || constants.member(index as u16).unwrap();
        match *entry {
            Class(_) => assert!(constants.class_name(index as u16).is_some()),
            String(text) | MethodType(text) => assert!(constants.utf8(text).is_some()),
            MethodHandle { member, .. } => assert!(constants.member(member).is_some()),
            Field { .. } | Method { .. } | InterfaceMethod { .. } => {
                assert!(constants.class_name(member().class).is_some());
            }
            Dynamic { bootstrap, .. } | InvokeDynamic { bootstrap, .. } => {
                assert!(usize::from(bootstrap) < class.bootstrap_methods.len() && !member().descriptor.is_empty());
            }
            _ => {}
        }
    }
    for method in &class.methods {
        assert!(descriptor::parameter_slots(method.descriptor) <= names::MAX_PARAMETER_SLOTS);
    }
});
