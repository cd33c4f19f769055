//! What `-version` and its kin print. The JDK has the code for all of them.

use std::io::{self, Write};

use super::launcher::options;
use super::main_class::HELPER;
use super::options::Query;
use crate::heap::Ref;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::{Result, Thread, strings};

crate::known_classes! {
    VERSION = "java/lang/VersionProps";
}

static RUNTIME_VERSION: KnownField<Ref> = KnownField::new(&VERSION, "java_runtime_version");
static PRINT_VERSION: KnownMethod = KnownMethod::new(&VERSION, "print", "(Z)V");
static SHOW_SETTINGS: KnownMethod = KnownMethod::new(&HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static LIST_MODULES: KnownMethod = KnownMethod::new(&HELPER, "listModules", "()V");
static DESCRIBE_MODULE: KnownMethod = KnownMethod::new(&HELPER, "describeModule", "(Ljava/lang/String;)V");

pub fn answer(thread: &Thread) -> Result<()> {
    let options = options();
    for query in &options.queries {
        match query {
            &Query::Version { to_stderr } => PRINT_VERSION.call(thread, &[to_stderr.into()]),
            Query::FullVersion => {
                let version = strings::to_rust(RUNTIME_VERSION.get(Ref::NULL));
                _ = writeln!(io::stderr(), "openjdk full version \"{version}\"");
                continue;
            }
            Query::Settings(option) => {
                let [initial, max, stack] = [options.initial_heap, options.max_heap, options.stack_size]
                    .map(|size| (size.unwrap_or(0) as u64).into());
                let (to_stderr, option) = (true, strings::new(thread, option)?);
                SHOW_SETTINGS.call(thread, &[to_stderr.into(), option.into(), initial, max, stack])
            }
            Query::Modules => LIST_MODULES.call(thread, &[]),
            Query::Module(name) => DESCRIBE_MODULE.call(thread, &[strings::new(thread, name)?.into()]),
        }?;
    }
    Ok(())
}
