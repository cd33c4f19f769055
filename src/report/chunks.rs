//! The page's data, in pieces that are compressed one by one, and the choice of those that fit.

use std::fmt;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use rustc_hash::FxHashMap;
use serde::Serialize;

/// The lowest level that fits its codes to the data.
const LEVEL: u32 = 2;
/// What a chunk takes in the page besides its bytes and its name.
const PUNCTUATION: usize = 10;

/// The numbers are those of compilations and of methods. `web/data.js` asks for chunks by the same names.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    Run,
    Decisions(u32),
    Code(u32),
    Bytecode(u32),
    Source(String),
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Name::Run => write!(out, "run"),
            Name::Decisions(compilation) => write!(out, "decisions/{compilation}"),
            Name::Code(compilation) => write!(out, "code/{compilation}"),
            Name::Bytecode(method) => write!(out, "bytecode/{method}"),
            Name::Source(file) => write!(out, "source/{file}"),
        }
    }
}

pub struct Chunks {
    encoder: ZlibEncoder<Vec<u8>>,
    waiting: FxHashMap<Name, Vec<u8>>,
    pub chosen: Vec<(String, Vec<u8>)>,
    /// What the chosen ones take in the page.
    size: usize,
}

impl Chunks {
    pub fn new() -> Chunks {
        let encoder = ZlibEncoder::new(Vec::new(), Compression::new(LEVEL));
        Chunks { encoder, waiting: FxHashMap::default(), chosen: Vec::new(), size: 0 }
    }

    pub fn add(&mut self, name: Name, content: &impl Serialize) {
        let json = serde_json::to_vec(content).expect("maps have numbers or strings for keys");
        let packed = self.encoder.write_all(&json).and_then(|()| self.encoder.reset(Vec::new()));
        let mut packed = packed.expect("a vector takes any bytes");
        packed.shrink_to_fit();
        self.waiting.insert(name, packed);
    }

    /// Takes all of these chunks that exist, unless the page would then be larger than `limit`.
    pub fn choose(&mut self, names: impl IntoIterator<Item = Name>, limit: usize) {
        let found: Vec<_> = names.into_iter().filter_map(|name| self.waiting.remove_entry(&name)).collect();
        let sizes = found.iter().map(|(name, bytes)| name.to_string().len() + bytes.len() * 4 / 3 + PUNCTUATION);
        match self.size + sizes.sum::<usize>() {
            size if size > limit => self.waiting.extend(found),
            size => {
                self.size = size;
                self.chosen.extend(found.into_iter().map(|(name, bytes)| (name.to_string(), bytes)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_chosen_whole_or_not_at_all_and_only_once() {
        let mut chunks = Chunks::new();
        let mut random = fastrand::Rng::with_seed(1);
        for id in 0..3 {
            chunks.add(Name::Code(id), &(0..1000).map(|_| random.u8(..)).collect::<Vec<_>>());
        }
        chunks.choose([Name::Code(0), Name::Run], 3000);
        chunks.choose([Name::Code(1), Name::Code(2)], 5000);
        chunks.choose([Name::Code(0), Name::Code(2)], 5000);
        assert_eq!(chunks.chosen.iter().map(|chunk| &chunk.0).collect::<Vec<_>>(), ["code/0", "code/2"]);
    }
}
