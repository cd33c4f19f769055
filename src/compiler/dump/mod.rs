//! Compilations for people and tools to read: graphs as DOT, BGV and text, the inlining tree, and machine code.

mod bgv;
mod dot;
mod inlining;
mod label;
mod machine_code;
mod text;
mod words;

pub use bgv::Bgv;
pub use dot::{dot, kind_name};
pub use inlining::inlining;
pub use label::{class_name, constant_label, label, method_name, stamp_label};
pub use machine_code::{assembly, elf, note_text};
pub use text::text;
pub use words::{percent, printable, shortened, times};
