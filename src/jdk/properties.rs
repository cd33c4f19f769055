//! The system properties that come from the VM and its command line. The JDK adds those of the platform.

use super::{Jdk, Options};

/// Where `java` looks for native libraries. Debian builds its JDKs with folders of its own.
fn system_library_path(jdk: &Jdk) -> &'static str {
    match jdk.home.to_string_lossy().ends_with("-openjdk-amd64") {
        true => {
            "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:\
             /usr/lib/jni:/lib:/usr/lib"
        }
        false => "/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
    }
}

/// A later value replaces an earlier one.
pub fn all(jdk: &Jdk, options: &Options) -> Vec<(String, String)> {
    let home = jdk.home.to_string_lossy();
    let library_path = match std::env::var_os("LD_LIBRARY_PATH") {
        Some(path) => format!("{}:{}", path.display(), system_library_path(jdk)),
        None => system_library_path(jdk).into(),
    };
    let own = [
        ("java.vm.specification.name", "Java Virtual Machine Specification"),
        ("java.vm.specification.vendor", "Oracle Corporation"),
        ("java.vm.specification.version", &jdk.feature_version.to_string()),
        ("java.vm.name", "jitvm"),
        ("java.vm.vendor", "jitvm"),
        ("java.vm.version", env!("CARGO_PKG_VERSION")),
        ("java.vm.info", "mixed mode"),
        ("java.vm.compressedOopsMode", "Zero based"),
        ("jdk.debug", "release"),
        ("sun.management.compiler", "jitvm"),
        ("java.home", &home),
        ("sun.boot.library.path", &format!("{home}/lib")),
        ("java.library.path", &library_path),
        ("java.class.path", &options.class_path),
        ("sun.java.command", &command(options)),
        ("sun.java.launcher", "SUN_STANDARD"),
    ];
    own.iter().map(|&(name, value)| (name.into(), value.into())).chain(options.properties.iter().cloned()).collect()
}

fn command(options: &Options) -> String {
    let main = options.main.iter().map(|main| main.name().into());
    main.chain(options.arguments.iter().map(|argument| argument.to_string_lossy())).collect::<Vec<_>>().join(" ")
}
