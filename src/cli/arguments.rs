//! The words of the command line, with those of argument files and environment variables among them.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::Error;

#[derive(Default)]
pub struct Arguments {
    /// What is left of the last file that was read. A file cannot name another.
    from_file: VecDeque<OsString>,
    rest: std::vec::IntoIter<OsString>,
    pub expands_files: bool,
}

impl Arguments {
    pub fn new(words: Vec<OsString>) -> Arguments {
        Arguments { from_file: VecDeque::new(), rest: words.into_iter(), expands_files: true }
    }

    /// The next word, where `@FILE` stands for the words in that file and `@@` for an `@`.
    pub fn next(&mut self) -> Result<Option<OsString>, Error> {
        while self.from_file.is_empty() {
            let Some(word) = self.rest.next() else { break };
            match word.as_bytes().strip_prefix(b"@").filter(|name| self.expands_files && !name.is_empty()) {
                None => return Ok(Some(word)),
                Some(escaped @ [b'@', ..]) => return Ok(Some(OsStr::from_bytes(escaped).into())),
                Some(file) => self.insert_file(OsStr::from_bytes(file))?,
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// Makes the words in a file the next ones.
    pub fn insert_file(&mut self, file: &OsStr) -> Result<(), Error> {
        let text = fs::read(file).map_err(|error| {
            Error::new(format!("cannot read the argument file {}: {error}", file.display()), "Check the path.")
        })?;
        self.insert_text(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
        Ok(())
    }

    pub fn insert_text(&mut self, text: &[u8]) {
        split(text, Syntax::File).into_iter().rev().for_each(|word| self.from_file.push_front(word));
    }

    /// The program's own arguments, in which an `@` means nothing.
    pub fn remaining(&mut self) -> impl Iterator<Item = OsString> {
        self.from_file.drain(..).chain(&mut self.rest)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// White space parts words, except between single or double quotes.
    Variable,
    /// Moreover, `#` starts a comment. Between quotes, a backslash escapes a letter or joins two lines.
    File,
}

pub fn split(text: &[u8], syntax: Syntax) -> Vec<OsString> {
    let (is_file, ends_line) = (syntax == Syntax::File, |byte: &u8| matches!(byte, b'\n' | b'\r'));
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            _ if byte.is_ascii_whitespace() && (quote.is_none() || is_file && ends_line(&byte)) => {
                words.extend(word.take());
                quote = None;
            }
            b'#' if is_file && quote.is_none() => while bytes.next_if(|byte| !ends_line(byte)).is_some() {},
            b'"' | b'\'' if quote.is_none_or(|open| open == byte) => {
                quote = quote.xor(Some(byte));
                word.get_or_insert_default();
            }
            b'\\' if is_file && quote.is_some() => match bytes.next() {
                Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
                escaped => word.get_or_insert_default().extend(escaped.map(unescape)),
            },
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

fn unescape(letter: u8) -> u8 {
    match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'f' => b'\x0c',
        other => other,
    }
}
