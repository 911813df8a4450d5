fn main() {
    // A filter's functions recurse on this stack. The linker's default is 1 MiB.
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|architecture| architecture == "wasm32") {
        println!("cargo::rustc-link-arg=-zstack-size=8388608");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
