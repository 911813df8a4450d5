//! The cases in `lines/*.txt`: one a line, with `@@` for a line break. A line that starts with `#` is a comment.

use std::fs;

use super::runner::Runner;
use crate::harness::repository_root;

/// The cases in one file, with their line numbers.
pub fn read(name: &str) -> Vec<(usize, String)> {
    let text = fs::read_to_string(repository_root().join(format!("tests/differential/lines/{name}.txt"))).unwrap();
    let lines = (1..).zip(text.split('\n')).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    lines.map(|(number, line)| (number, line.replace("@@", "\n"))).collect()
}

fn assert_all_match(name: &str) {
    let (runner, cases) = (Runner::new(), read(name));
    assert!(!cases.is_empty());
    let failures: Vec<_> = cases
        .iter()
        .filter_map(|(number, case)| {
            let difference = runner.compare(case)?;
            Some(format!("{name}.txt:{number}: {}\n{difference}", case.replace('\n', "@@")))
        })
        .collect();
    assert!(failures.is_empty(), "{} of {} lines differ:\n\n{}", failures.len(), cases.len(), failures.join("\n\n"));
}

macro_rules! a_test_for_each_file {
    ($($name:ident),*) => {
        pub const FILES: &[&str] = &[$(stringify!($name)),*];

        mod match_native {
            $(
                #[test]
                fn $name() {
                    super::assert_all_match(stringify!($name));
                }
            )*
        }
    };
}

a_test_for_each_file!(
    archives, awk, bash, bc, coreutils, diffutils, fileutils, findutils, grep, jq, node, python, sed, utilities
);

#[test]
fn every_file_of_lines_has_its_test() {
    let entries = fs::read_dir(repository_root().join("tests/differential/lines")).unwrap();
    for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        let has_test = name.strip_suffix(".txt").is_some_and(|stem| FILES.contains(&stem));
        assert!(has_test, "add {name} to `a_test_for_each_file!` in tests/differential/lines.rs");
    }
}
