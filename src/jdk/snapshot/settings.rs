//! Keeps the warm-up from deciding anything for the program.
//!
//! A *setting* is state that a program can change, such as the system properties or the default locale. Under `java`,
//! the JDK reads one when it first needs it, which may be after `main` has changed it. So nothing that the warm-up has
//! derived from a setting may stay in a snapshot. The interpreter reports each read of one, and then:
//!
//! - If it is part of a static initializer, that class is *forgotten*: it stays loaded and translated, but is
//!   uninitialized again. Its static fields count as settings too, so what is derived from them goes the same way.
//! - Any other read may have filled a cache. `settings.txt` lists the caches, which are emptied. To prove the list
//!   complete, the warm-up is run again: a read that does not recur, with the same stack, has gone into another.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classfile::Access;
use crate::classfile::bytecode::Bci;
use crate::heap::Ref;
use crate::runtime::exceptions::*;
use crate::runtime::services::{self, Watcher};
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{ClassRef, Field, Loader, Slot, Thread, text};

/// The first word of a line of `settings.txt`.
#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Role {
    Setting,
    Cache,
    Kept,
    Harmless,
}

impl Role {
    fn of(holder: ClassRef, member: &[u8]) -> Option<Role> {
        /// An empty name stands for all members of the class.
        type Members = Vec<(&'static str, Role)>;
        static LISTED: LazyLock<FxHashMap<&[u8], Members>> = LazyLock::new(|| {
            let mut listed = FxHashMap::<_, Vec<_>>::default();
            for line in include_str!("settings.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let (role, path) = line.split_once(' ').expect("a member follows its role");
                let (class, name) = path.split_once('.').unwrap_or((path, ""));
                listed.entry(class.as_bytes()).or_default().push((name, role.parse().expect("the role exists")));
            }
            listed
        });
        let mut members = LISTED.get(holder.name)?.iter();
        members.find(|(name, _)| name.is_empty() || name.as_bytes() == member).map(|&(_, role)| role)
    }

    fn of_field(field: &Field) -> Option<Role> {
        Role::of(field.holder(), field.name)
    }
}

struct Read {
    field: &'static Field,
    /// From the innermost frame to the first that is a static initializer.
    stack: Vec<JavaFrame>,
}

impl Read {
    fn place(&self) -> Vec<(u32, Bci)> {
        self.stack.iter().map(|frame| (frame.method.id(), frame.bci)).collect()
    }
}

impl std::fmt::Display for Read {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}.{}", self.field.holder(), text(self.field.name))?;
        self.stack.iter().try_for_each(|frame| write!(out, "\n\tat {frame}"))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// What is read now, `java` reads before `main` too.
    BeforeMain,
    Rehearsing,
    Over,
}

struct Watch {
    stage: Stage,
    reads: Vec<Read>,
    /// The classes whose initializers have read a setting.
    readers: Vec<ClassRef>,
}

static WATCH: Mutex<Watch> = Mutex::new(Watch { stage: Stage::BeforeMain, reads: Vec::new(), readers: Vec::new() });

impl Watch {
    fn forgets(&self, class: ClassRef) -> bool {
        let is_final_cache =
            |field: &Field| field.access.contains(Access::FINAL) && Role::of_field(field) == Some(Role::Cache);
        self.readers.contains(&class) || class.fields.iter().any(is_final_cache)
    }

    /// Whether the field is cleared after each round.
    fn clears(&self, field: &Field) -> bool {
        match Role::of_field(field) {
            Some(Role::Cache) => true,
            Some(Role::Kept) => false,
            _ => field.is_static() && self.forgets(field.holder()),
        }
    }

    fn is_setting(&self, field: &Field) -> bool {
        // The JDK's assertions are off in every snapshot.
        Role::of_field(field) == Some(Role::Setting) || self.clears(field) && field.name != b"$assertionsDisabled"
    }

    fn record(&mut self, field: &'static Field, mut stack: Vec<JavaFrame>) {
        let initializer = stack.iter().position(|frame| frame.method.name == b"<clinit>");
        stack.truncate(initializer.map_or(usize::MAX, |depth| depth + 1));
        if stack.iter().all(|frame| Role::of(frame.method.holder(), frame.method.name) != Some(Role::Harmless)) {
            let reader = initializer.map(|depth| stack[depth].method.holder());
            self.readers.extend(reader.filter(|reader| !self.readers.contains(reader)));
            self.reads.push(Read { field, stack });
        }
    }

    fn forget(&self) {
        for class in Loader::boot().classes().into_iter().filter(|class| class.is_initialized()) {
            class.fields.iter().filter(|field| self.clears(field)).for_each(|field| field.store(Ref::NULL, Slot(0)));
            if self.forgets(class) {
                class.forget_initialization();
            }
        }
    }
}

impl Watcher for Mutex<Watch> {
    fn notices_read(&self, thread: &Thread, field: &'static Field) -> bool {
        let mut watch = self.lock();
        let is_noticed = watch.stage != Stage::Over && watch.is_setting(field);
        if is_noticed && watch.stage == Stage::Rehearsing {
            watch.record(field, stack::frames(thread));
        }
        is_noticed
    }

    fn may_forget(&self, class: ClassRef) -> bool {
        let watch = self.lock();
        watch.stage != Stage::Over && watch.forgets(class)
    }
}

/// To be called before the JDK boots, since an instruction that has been quickened reports nothing.
pub fn watch() {
    services::set_watcher(&WATCH);
}

/// Runs `warm_up` twice, and fails unless all that it has derived from settings is gone.
pub fn rehearse(thread: &Thread, warm_up: impl Fn() -> Result<()>) -> Result<()> {
    let round = || {
        warm_up()?;
        // The second round may have had no need for one, such as to link a call site.
        let readers = WATCH.lock().readers.clone();
        readers.iter().try_for_each(|class| class.initialize(thread))?;
        let mut watch = WATCH.lock();
        watch.forget();
        Ok(std::mem::take(&mut watch.reads))
    };
    WATCH.lock().stage = Stage::Rehearsing;
    let (first, second) = (round()?, round()?);
    WATCH.lock().stage = Stage::Over;
    let recurring: FxHashSet<_> = second.iter().map(Read::place).collect();
    match first.iter().find(|read| !recurring.contains(&read.place())) {
        Some(read) => thread.throw(&INTERNAL_ERROR, format_args!("the warm-up has kept what it derived from {read}")),
        None => Ok(()),
    }
}
