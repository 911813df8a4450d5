//! A requirement's environment marker, judged for the sandbox's Python and not for the machine's.

use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree};

const SANDBOX: MarkerEnvironmentBuilder = MarkerEnvironmentBuilder {
    python_version: "3.14",
    python_full_version: "3.14.0",
    implementation_version: "3.14.0",
    implementation_name: "cpython",
    platform_python_implementation: "CPython",
    os_name: "posix",
    sys_platform: "linux",
    platform_system: "Linux",
    platform_machine: "wasm32",
    platform_release: "",
    platform_version: "",
};
/// A package writes its own markers. The parser recurses at each bracket, and its work can double with each comparison.
const MAX_BRACKETS_AND_QUOTES: usize = 64;

/// Whether `marker` holds when `extra` is asked for. One that cannot be read does not.
pub(super) fn holds(marker: &str, extra: &str) -> bool {
    let sandbox = MarkerEnvironment::try_from(SANDBOX).expect("its versions are valid");
    marker.matches(['(', '"', '\'']).count() <= MAX_BRACKETS_AND_QUOTES
        && marker.parse::<MarkerTree>().is_ok_and(|tree| tree.evaluate(&sandbox, extra.parse().ok().as_slice()))
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn markers_are_judged_for_the_sandbox() {
        for marker in [
            "python_version >= '3.9'",
            "'3.13' < python_version",
            "python_version == '3.14.*' and sys_platform not in 'win32 darwin'",
            "os_name == 'nt' and python_version < '3' or extra == \"Fast_One\"",
        ] {
            assert!(holds(marker, "fast-one"), "{marker}");
        }
        for marker in [
            "python_version < '3.9'",
            "os_name == 'nt' and (python_version < '3' or extra == '')",
            "extra == 'a'",
            "(",
            "a",
        ] {
            assert!(!holds(marker, ""), "{marker}");
        }
    }
}
