//! Runs and profiles bytecode.
//!
//! A method is first translated to three-address [`code`] whose operands are slots of its frame, so that most loads
//! and stores of locals cost nothing. An instruction that names a symbol is quickened when it first runs. Frames are
//! data on a stack of their own: an interpreted call does not recurse in Rust.

mod activation;
mod code;
mod execute;
mod frame;
mod outline;
pub mod profile;
mod quicken;
mod reference_maps;
mod resume;
mod translate;

pub use activation::{Resumption, call, call_plain, run};
pub use code::Translation;
pub use frame::{Frame, FrameStack};
pub use reference_maps::ReferenceMaps;
pub use resume::{Position, push_resumed_frame};
