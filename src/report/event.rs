//! What happens in a run. An event's serialized form is its line in the JSON log, which docs/report.md describes.

use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::time::Duration;

use serde::{Serialize, Serializer};

use super::milliseconds;
use crate::classfile::bytecode::Bci;
use crate::compiler::code::Tier;
use crate::runtime::{MethodRef, text};

/// A compilation is named by its number.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    ClassLoaded {
        class: String,
        source: String,
    },
    CompilationStarted {
        compilation: u32,
        method: Method,
        /// The loop header at which the code is entered, if not at the method's start.
        osr: Option<Bci>,
        tier: Tier,
    },
    CompilationInstalled {
        compilation: u32,
        code_size: usize,
    },
    CompilationFailed {
        compilation: u32,
        reason: String,
    },
    MadeNotEntrant {
        compilation: u32,
    },
    Deoptimized {
        compilation: u32,
        reason: &'static str,
        /// The reason in plain words.
        cause: &'static str,
        /// The instruction whose speculation has failed.
        at: Frame,
        /// Where the interpreter takes over, the innermost first. That may be some way before `at`.
        frames: Vec<Frame>,
    },
    Collected {
        is_full: bool,
        #[serde(serialize_with = "as_milliseconds")]
        pause: Duration,
        bytes_before: usize,
        bytes_after: usize,
    },
}

/// It is written as `java.lang.String::charAt(I)C`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Method(pub MethodRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Frame {
    pub method: Method,
    pub bci: Bci,
    pub line: Option<u16>,
}

impl Event {
    pub(super) fn write_line(&self, time: Duration, out: &mut impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            time: f64,
            #[serde(flatten)]
            event: &'a Event,
        }
        serde_json::to_writer(&mut *out, &Line { time: milliseconds(time), event: self })?;
        writeln!(out)
    }
}

impl Frame {
    pub fn new(method: MethodRef, bci: Bci) -> Frame {
        Frame { method: Method(method), bci, line: method.line_number(bci) }
    }
}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id().hash(state);
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}{}", self.0, text(self.0.descriptor)))
    }
}

fn as_milliseconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(milliseconds(*time))
}
