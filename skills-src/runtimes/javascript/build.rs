fn main() {
    // The parsers and the engine recurse, and the linker's default stack is 1 MiB.
    println!("cargo::rustc-link-arg=-zstack-size=8388608");
    println!("cargo::rerun-if-changed=js");
    println!("cargo::rerun-if-changed=locales/tables");
}
