//! The user's JDK: finding it, booting it, and serving its native libraries.

pub mod invoke;
pub mod jni;
pub mod locate;
pub mod natives;
pub mod options;
pub mod reflect;

pub use locate::Jdk;
pub use options::Options;
