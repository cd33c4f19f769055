//! Sizes jumps and padding, and then fills in every distance.

use iced_x86::{Code, Encoder, Instruction};

use super::{Condition, Label};

/// Finished code, followed by its constants and jump tables.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub bytes: Vec<u8>,
    /// Where the instructions end.
    pub code_size: u32,
    labels: Vec<Option<u32>>,
}

impl Assembly {
    pub fn offset(&self, label: Label) -> u32 {
        self.labels[label.0 as usize].expect("the label is bound")
    }
}

/// A place, as the number of encoded bytes and of gaps before it.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub bytes: u32,
    pub gaps: u32,
}

/// Something of unknown size between the encoded bytes.
pub(super) struct Gap {
    pub at: u32,
    pub kind: GapKind,
}

#[derive(Clone, Copy)]
pub(super) enum GapKind {
    Jump(Option<Condition>, Label),
    Align { boundary: u32, most: u32 },
}

/// A 32-bit field, `field` bytes before `end`, for the distance to `target` from `origin`, or else from `end`.
pub(super) struct Reference {
    pub end: Position,
    pub field: u32,
    pub origin: Option<Label>,
    pub target: Label,
}

const SHORT_JUMP: u32 = 2;

/// The no-ops that the processor manuals recommend, by length.
const NO_OPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

pub(super) fn link(
    encoded: &[u8],
    gaps: &[Gap],
    labels: &[Option<Position>],
    references: &[Reference],
    code_end: Label,
) -> Assembly {
    let before = size_gaps(gaps, labels);
    let offset = |position: Position| position.bytes + before[position.gaps as usize];
    let labels = labels.iter().map(|position| position.map(offset)).collect();
    let mut assembly = Assembly { bytes: Vec::new(), code_size: 0, labels };
    assembly.code_size = assembly.offset(code_end);

    let mut encoder = Encoder::new(64);
    let mut bytes = Vec::with_capacity(encoded.len() + before[gaps.len()] as usize);
    let mut copied = 0;
    for (gap, bounds) in gaps.iter().zip(before.windows(2)) {
        bytes.extend_from_slice(&encoded[copied..gap.at as usize]);
        copied = gap.at as usize;
        let size = bounds[1] - bounds[0];
        match gap.kind {
            GapKind::Jump(condition, target) => {
                let jump = Instruction::with_branch(jump_code(condition, size), assembly.offset(target).into());
                let address = bytes.len() as u64;
                encoder.set_buffer(bytes);
                jump.and_then(|jump| encoder.encode(&jump, address)).expect("the jump was sized to reach");
                bytes = encoder.take_buffer();
            }
            GapKind::Align { .. } => pad(&mut bytes, size as usize),
        }
    }
    bytes.extend_from_slice(&encoded[copied..]);

    for reference in references {
        let end = offset(reference.end);
        let origin = reference.origin.map_or(end, |origin| assembly.offset(origin));
        let distance = assembly.offset(reference.target).wrapping_sub(origin);
        bytes[(end - reference.field) as usize..][..4].copy_from_slice(&distance.to_le_bytes());
    }
    Assembly { bytes, ..assembly }
}

/// The total size of the gaps before each gap, and lastly of all. Jumps start short and only grow, so this ends.
fn size_gaps(gaps: &[Gap], labels: &[Option<Position>]) -> Vec<u32> {
    let mut is_near = vec![false; gaps.len()];
    let mut before = vec![0; gaps.len() + 1];
    loop {
        for (index, gap) in gaps.iter().enumerate() {
            let size = match gap.kind {
                GapKind::Jump(condition, _) if is_near[index] => 5 + u32::from(condition.is_some()),
                GapKind::Jump(..) => SHORT_JUMP,
                GapKind::Align { boundary, most } => {
                    let address: u32 = gap.at + before[index];
                    Some(address.next_multiple_of(boundary) - address).filter(|&size| size <= most).unwrap_or(0)
                }
            };
            before[index + 1] = before[index] + size;
        }
        let mut grew = false;
        for (index, gap) in gaps.iter().enumerate() {
            if let (GapKind::Jump(_, target), false) = (gap.kind, is_near[index]) {
                let target = labels[target.0 as usize].expect("the label is bound");
                let distance = (target.bytes + before[target.gaps as usize]).wrapping_sub(gap.at + before[index + 1]);
                is_near[index] = i8::try_from(distance as i32).is_err();
                grew |= is_near[index];
            }
        }
        if !grew {
            return before;
        }
    }
}

fn jump_code(condition: Option<Condition>, size: u32) -> Code {
    match (condition, size) {
        (None, SHORT_JUMP) => Code::Jmp_rel8_64,
        (None, _) => Code::Jmp_rel32_64,
        (Some(condition), SHORT_JUMP) => condition.codes().short_jump,
        (Some(condition), _) => condition.codes().near_jump,
    }
}

fn pad(bytes: &mut Vec<u8>, mut size: usize) {
    while size > 0 {
        let no_op = NO_OPS[size.min(NO_OPS.len()) - 1];
        bytes.extend_from_slice(no_op);
        size -= no_op.len();
    }
}
