//! `classfile` needs nothing else of jitvm, so it is built alone, and coverage is measured only there.

#[path = "../../src/classfile/mod.rs"]
pub mod classfile;
