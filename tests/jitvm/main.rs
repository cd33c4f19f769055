//! The integration tests. They share one binary, because each binary costs a link.

mod applications;
mod bench_results;
mod bytecode;
mod command_line;
mod docs;
mod exhaustion;
mod explain;
mod faults;
mod fuzz;
mod inspection;
mod jni;
mod launch_forms;
mod launcher;
mod layers;
mod linkage;
mod newer_jdks;
mod phases;
mod programs;
mod report;
mod samples;
mod snapshot;
mod stress;
pub mod support;
mod tiering;
mod tracing;
mod vectors;
