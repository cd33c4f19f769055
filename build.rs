//! Makes the executable stand in for `libjvm.so`, on which the JDK's native libraries depend.

fn main() {
    for argument in ["-soname,libjvm.so", "--export-dynamic-symbol=JVM_*", "--export-dynamic-symbol=jio_*"] {
        println!("cargo::rustc-link-arg=-Wl,{argument}");
    }
    println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol=JNI_GetCreatedJavaVMs");
    // It tells the snapshots of one build from those of another.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    println!("cargo::rerun-if-changed=build.rs");
}
