//! Machine code as an annotated listing, and as an object file.

use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

use super::label::{constant_text, label, method_name, qualified_name};
use super::words::printable;
use crate::compiler::abi::LeafCall;
use crate::compiler::backend::listing::{self, Line, Note};
use crate::compiler::backend::{Generated, Part};
use crate::compiler::host::Constant;
use crate::compiler::ir::{Graph, Op, Position};

const CODE_ALIGNMENT: u64 = 64;

/// A line for each instruction, under the source line that it comes from. The code must have its origins.
pub fn assembly(graph: &Graph, generated: &Generated) -> String {
    let lines = listing::lines(graph, generated);
    let mut out = String::new();
    for (index, line) in lines.iter().enumerate() {
        let previous = lines[..index].last();
        let changes = |key: fn(&Line) -> _| previous.map(key) != Some(key(line));
        if line.part == Part::SlowPath && previous.is_some_and(|previous| previous.part != Part::SlowPath) {
            out += "\n  ; Slow paths\n";
        }
        if changes(|line| (line.position.scope, line.source_line)) {
            let places: Vec<_> = graph.call_chain(line.position).map(|position| place(graph, position)).collect();
            out += &format!("  ; {}\n", places.join(" < "));
        }
        let begins_node = previous.is_none_or(|previous| (previous.node, previous.part) != (line.node, line.part));
        let comment = match (line.note, line.part) {
            (Some(note), _) => note_text(graph, note),
            (None, Part::Body) if begins_node && graph.op(line.node) != Op::End => label(graph, line.node),
            _ => String::new(),
        };
        let (mark, separator) = (if line.is_jumped_to { '>' } else { ' ' }, if comment.is_empty() { ' ' } else { ';' });
        out += format!("  {mark} {:#06x}  {:44} {separator} {comment}", line.offset, line.text).trim_end();
        out.push('\n');
    }
    out
}

/// As in `String.length:658`, or with the index in the bytecode if the class has no line numbers.
fn place(graph: &Graph, position: Position) -> String {
    let method = graph.method_at(position);
    match graph.host.source_line(method, position.bci) {
        Some(line) => format!("{}:{line}", method_name(graph, method)),
        None => format!("{}@{}", method_name(graph, method), position.bci),
    }
}

pub fn note_text(graph: &Graph, note: Note) -> String {
    match note {
        Note::JavaCall(Some(method)) => format!("call {}", qualified_name(graph, method)),
        Note::JavaCall(None) => "call the receiver's method".into(),
        Note::RuntimeCall(call) => format!("call the VM: {call:?}"),
        Note::LeafCall(LeafCall::Routine(routine)) => {
            format!("call the VM for {}", qualified_name(graph, routine.method))
        }
        Note::LeafCall(LeafCall::Foreign(_)) => "call a C function".into(),
        Note::LeafCall(call) => format!("call the VM: {call:?}"),
        Note::Guard(trap) => format!("guard: {:?}", trap.reason),
        Note::Deoptimize(trap) => format!("deoptimize: {:?}", trap.reason),
        Note::Poll => "safepoint poll".into(),
        Note::Object(object) => format!("constant {}", constant_text(graph, Constant::Object(object))),
        Note::Constant(bits) => format!("constant {bits:#x}"),
    }
}

/// A relocatable ELF file with the first `code_size` bytes as the function `name`, and the rest as its constants.
pub fn elf(bytes: &[u8], code_size: u32, name: &str) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text = file.section_id(StandardSection::Text);
    let end = bytes.len() as u64;
    file.append_section_data(text, bytes, CODE_ALIGNMENT);
    // A disassembler shows what a data symbol covers as bytes.
    let boundary = u64::from(code_size);
    let parts =
        [(printable(name), SymbolKind::Text, 0..boundary), ("constants".into(), SymbolKind::Data, boundary..end)];
    for (name, kind, range) in parts.into_iter().filter(|(.., range)| !range.is_empty()) {
        file.add_symbol(Symbol {
            name: name.into(),
            value: range.start,
            size: range.end - range.start,
            kind,
            scope: SymbolScope::Dynamic,
            weak: false,
            section: SymbolSection::Section(text),
            flags: SymbolFlags::None,
        });
    }
    file.write().expect("one section and two symbols make a valid file")
}
