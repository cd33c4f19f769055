//! The code cache: which code each method has, what that code assumes, and when it can be freed.

use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Release;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blob::{self, Blob};
use super::broker::Task;
use super::executable::ExecutableMemory;
use super::frames::{self, CompiledFrame};
use super::{hierarchy, log, stubs};
use crate::compiler::code::{Assumption, CompiledCode, OsrEntry, Tier};
use crate::heap::address_space::CODE;
use crate::report::{self, Event};
use crate::runtime::unloading::{Census, is_unloaded};
use crate::runtime::{ClassRef, Holds, Method, MethodRef, Root, Thread, stack};

/// How much retired code makes it worth stopping the world to see which of it is still on a stack.
const SWEEP_BYTES: usize = 2 << 20;

/// Its lock is also the one that orders installation against changes of the class hierarchy.
pub struct Cache(Mutex<Contents>);

struct Contents {
    memory: ExecutableMemory,
    /// By compilation number.
    installed: FxHashMap<u32, Installed>,
    /// The compilations that may be entered, by method.
    entrant: FxHashMap<u32, Vec<u32>>,
    /// The compilations' assumptions, by the class that they are about.
    dependents: FxHashMap<u32, Vec<(u32, Assumption)>>,
    /// The size of the code that has been retired since the last sweep.
    retired_bytes: usize,
}

struct Installed {
    task: Task,
    blob: Blob,
    memory: Range<usize>,
    code_size: u32,
    constants: Vec<Root>,
    /// Stands for the classes that can be unloaded and that the code may name. It goes when one of them does.
    metadata: Vec<u32>,
    is_entrant: bool,
    /// How often it has left to the interpreter without being retired.
    traps: u32,
}

pub enum Refusal {
    /// A class was loaded during the compilation.
    StaleAssumption,
    NoRoom,
}

impl Cache {
    pub fn new(size: Option<usize>) -> io::Result<Cache> {
        let mut memory = ExecutableMemory::at(CODE.start..CODE.start + size.unwrap_or(usize::MAX).min(CODE.len()))?;
        assert_eq!(memory.add(&stubs::INTERPRETED_ENTRY).map(|entry| entry.start), Some(Method::INTERPRETED));
        let (installed, entrant, dependents) = Default::default();
        Ok(Cache(Mutex::new(Contents { memory, installed, entrant, dependents, retired_bytes: 0 })))
    }

    /// Makes the code the method's own, and takes its `constants` over.
    pub fn install(
        &self,
        thread: &Thread,
        task: Task,
        code: &CompiledCode,
        constants: &mut Vec<Root>,
        holds: &Holds,
    ) -> Result<usize, Refusal> {
        let bytes = blob::pack(task.id, task.method, code);
        thread.running(|| self.add(task, code, &bytes, constants, holds.addresses()))
    }

    fn add(
        &self,
        task: Task,
        code: &CompiledCode,
        bytes: &[u8],
        constants: &mut Vec<Root>,
        metadata: Vec<u32>,
    ) -> Result<usize, Refusal> {
        let mut contents = self.0.lock();
        if !code.assumptions.iter().all(hierarchy::holds) {
            return Err(Refusal::StaleAssumption);
        }
        let memory = contents.memory.add(bytes).ok_or(Refusal::NoRoom)?;
        let blob = Blob::publish(memory.clone());
        for assumption in &code.assumptions {
            contents.dependents.entry(hierarchy::context(assumption).id()).or_default().push((task.id, *assumption));
        }
        let (code_size, constants) = (code.bytes.len() as u32, std::mem::take(constants));
        contents.installed.insert(
            task.id,
            Installed { task, blob, memory, code_size, constants, metadata, is_entrant: true, traps: 0 },
        );
        contents.entrant.entry(task.method.id()).or_default().push(task.id);
        contents.update_entry(task.method);
        Ok(blob.entry())
    }

    pub fn optimized_size(&self, method: MethodRef) -> Option<u32> {
        self.0.lock().best(method).filter(|code| code.task.tier == Tier::Optimizing).map(|code| code.code_size)
    }

    /// That of the code which a call of the method runs.
    pub fn tier(&self, method: MethodRef) -> Option<Tier> {
        method.has_compiled_code().then(|| self.0.lock().best(method).map(|code| code.task.tier))?
    }

    /// The method's code for each loop that has some. It stays valid until the calling thread next stops.
    pub fn osr_entries(&self, method: MethodRef) -> Vec<(OsrEntry, Blob)> {
        self.0.lock().entrant(method).filter_map(|code| Some((code.task.osr?, code.blob))).collect()
    }

    /// Counts a trap in this code, and retires the code if `should_retire` says so for its task and that count.
    /// Frames that run it go on, since what they assume is checked by guards.
    pub fn count_trap(&self, blob: Blob, should_retire: impl FnOnce(&Task, u32) -> bool) {
        let mut contents = self.0.lock();
        let code = contents.installed.get_mut(&blob.id()).expect("running code is installed");
        code.traps = code.traps.saturating_add(1);
        if code.is_entrant && should_retire(&code.task, code.traps) {
            contents.retire(blob.id());
        }
    }

    /// Retires the code whose assumptions the class breaks, and makes its frames deoptimize.
    pub fn invalidate_dependents(&self, thread: &Thread, class: ClassRef) {
        if !class.is_concrete() || self.0.lock().broken_by(class).is_empty() {
            return;
        }
        thread.stop_the_world(|threads| {
            let mut contents = self.0.lock();
            let broken = contents.broken_by(class);
            broken.iter().for_each(|&id| contents.retire(id));
            contents.forget_assumptions(&broken);
            for thread in threads {
                let frames: Vec<_> =
                    compiled_frames(thread).filter(|frame| broken.contains(&frame.blob.id())).collect();
                frames.iter().for_each(|frame| frame.invalidate(thread));
            }
        });
    }

    /// Frees the retired code that no frame runs, once there is enough of it or the cache `is_full`.
    pub fn sweep(&self, thread: &Thread, is_full: bool) {
        if self.0.lock().retired_bytes < if is_full { 1 } else { SWEEP_BYTES } {
            return;
        }
        thread.stop_the_world(|threads| {
            let mut contents = self.0.lock();
            let running = running_code(threads);
            contents.free(|code| !code.is_entrant && !running.contains(&code.task.id));
            contents.retired_bytes = 0;
        });
    }

    /// Code holds classes that can be unloaded, and then also its constants, only while a frame runs it.
    pub fn report_uses(&self, threads: &[&'static Thread], census: &mut Census) {
        let running = running_code(threads);
        for code in self.0.lock().installed.values().filter(|code| !code.metadata.is_empty()) {
            match running.contains(&code.task.id) {
                true => code.metadata.iter().for_each(|&address| census.keep(address)),
                false => code.constants.iter().for_each(|&root| census.weaken(root)),
            }
        }
    }

    /// Frees the code that has lost a class or a constant, and answers with the tasks that made it.
    pub fn forget_unloaded(&self) -> Vec<Task> {
        let is_lost = |code: &Installed| {
            let has_lost_constant = || code.constants.iter().any(|root| root.get().is_null());
            !code.metadata.is_empty() && (code.metadata.iter().copied().any(is_unloaded) || has_lost_constant())
        };
        let mut contents = self.0.lock();
        let lost = contents.installed.values().filter(|code| code.is_entrant && is_lost(code));
        let lost: Vec<Task> = lost.map(|code| code.task).collect();
        let retired_bytes = contents.retired_bytes;
        lost.iter().for_each(|task| contents.retire(task.id));
        contents.free(is_lost);
        contents.retired_bytes = retired_bytes;
        contents.entrant.retain(|_, compilations| !compilations.is_empty());
        lost
    }
}

fn running_code(threads: &[&'static Thread]) -> FxHashSet<u32> {
    threads.iter().flat_map(|thread| compiled_frames(thread)).map(|frame| frame.blob.id()).collect()
}

fn compiled_frames(thread: &Thread) -> impl Iterator<Item = CompiledFrame> {
    stack::exits(thread).flat_map(frames::above)
}

impl Contents {
    fn entrant(&self, method: MethodRef) -> impl Iterator<Item = &Installed> {
        self.entrant.get(&method.id()).into_iter().flatten().map(|id| &self.installed[id])
    }

    /// Economy code stays behind optimized code, to take the calls again when that is retired.
    fn best(&self, method: MethodRef) -> Option<&Installed> {
        self.entrant(method).filter(|code| code.task.osr.is_none()).max_by_key(|code| code.task.tier)
    }

    fn update_entry(&self, method: MethodRef) {
        method.entry.store(self.best(method).map_or(Method::INTERPRETED, |code| code.blob.entry()), Release);
    }

    fn broken_by(&self, class: ClassRef) -> FxHashSet<u32> {
        let dependents = class.supertypes.iter().filter_map(|supertype| self.dependents.get(&supertype.id())).flatten();
        dependents.filter(|(_, assumption)| !hierarchy::allows(assumption, class)).map(|&(id, _)| id).collect()
    }

    fn forget_assumptions(&mut self, compilations: &FxHashSet<u32>) {
        self.dependents.retain(|_, dependents| {
            dependents.retain(|(id, _)| !compilations.contains(id));
            !dependents.is_empty()
        });
    }

    /// The code is retired, and no frame runs it.
    fn free(&mut self, is_dead: impl Fn(&Installed) -> bool) {
        let dead: Vec<_> = self.installed.extract_if(|_, code| is_dead(code)).collect();
        self.forget_assumptions(&dead.iter().map(|(id, _)| *id).collect());
        for (_, code) in dead {
            self.memory.remove(code.memory);
            code.constants.into_iter().for_each(Root::free);
        }
    }

    /// Lets no new call enter the code.
    fn retire(&mut self, id: u32) {
        let Some(code) = self.installed.get_mut(&id).filter(|code| code.is_entrant) else { return };
        code.is_entrant = false;
        let task = code.task;
        self.retired_bytes += code.memory.len();
        self.entrant.entry(task.method.id()).or_default().retain(|&other| other != id);
        self.update_entry(task.method);
        super::policy::profile_again(&task);
        log::compilation(&task, "made not entrant");
        report::emit(|| Event::MadeNotEntrant { compilation: task.id });
    }
}
