//! No command is provided without a test that runs it.

use std::collections::BTreeSet;
use std::fs;

use super::commands::{has_oracle, provided};
use super::lines;
use super::runner::{Runner, Side};
use crate::harness::repository_root;

/// The commands that need a server, each with a case of `scripts::cases::shell_cases_print_their_stored_output`.
const RUN_AGAINST_A_SERVER: [(&str, &str); 2] = [("curl", "curl_sends_requests"), ("wget", "wget_downloads")];

/// The cases of `commands_without_an_oracle_reach_their_interpreters`. Each prints `42`.
const WITHOUT_ORACLE: [&str; 12] = [
    "python3.10 -c 'print(6 * 7)'",
    "python3.11 -c 'print(6 * 7)'",
    "python3.12 -c 'print(6 * 7)'",
    "python3.13 -c 'print(6 * 7)'",
    "python3.14 -c 'print(6 * 7)'",
    "echo 'print(6 * 7)' > a.py; uv run a.py",
    "nodejs -e 'console.log(6 * 7)'",
    "echo 'console.log(6 * 7 as number)' > a.ts; bun a.ts",
    "echo 'console.log(6 * 7 as number)' > a.ts; ts-node a.ts",
    "echo 'console.log(6 * 7 as number)' > a.ts; tsx a.ts",
    "echo 'console.log(6 * 7 as number)' > a.ts; npx tsx a.ts",
    "zsh -c 'echo $((6 * 7))'",
];

/// The first word of each simple command. What is in single quotes is left out, since it is usually another language.
fn commands_in(script: &str) -> Vec<String> {
    let is_prefix = |word: &&str| {
        word.contains('=') || ["!", "{", "if", "then", "elif", "else", "while", "until", "do", "time"].contains(word)
    };
    let unquoted: String = script.split('\'').step_by(2).collect();
    let first_word = |command: &str| command.split_whitespace().find(|word| !is_prefix(word)).map(str::to_owned);
    unquoted.split(['\n', ';', '|', '&', '(', ')', '`']).filter_map(first_word).collect()
}

#[test]
fn every_provided_command_is_run_by_a_test() {
    let cases = lines::FILES.iter().flat_map(|name| lines::read(name));
    let mut used: BTreeSet<_> = cases.flat_map(|(_, case)| commands_in(&case)).collect();
    used.extend(WITHOUT_ORACLE.into_iter().flat_map(commands_in).filter(|command| !has_oracle(command)));
    for (command, case) in RUN_AGAINST_A_SERVER {
        let case = repository_root().join("tests/scripts/shell").join(case);
        assert!(case.with_extension("out").exists());
        let script = fs::read_to_string(case.with_extension("sh")).unwrap();
        used.extend(commands_in(&script).into_iter().filter(|used| used == command));
    }
    let unused: Vec<_> = provided().into_iter().filter(|command| !used.contains(command)).collect();
    assert!(unused.is_empty(), "no line in tests/differential/lines runs {}", unused.join(", "));
}

#[test]
fn commands_without_an_oracle_reach_their_interpreters() {
    let runner = Runner::new();
    for case in WITHOUT_ORACLE {
        let output = runner.run(Side::Sandbox, case);
        assert!(output.status.success() && output.stdout == b"42\n", "{case}: {output:?}");
    }
}
