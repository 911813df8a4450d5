//! Every command refuses an option that it does not know, and names it.

use super::commands::{has_oracle, provided};
use super::runner::{Printed, Runner, Side};

/// The commands whose real counterpart has no way to refuse an option, with the reason.
const TAKE_ANY_WORD: [(&[&str], &str); 5] = [
    (&[":", "true", "false"], "it ignores its arguments"),
    (&["echo"], "it prints what is not one of its options"),
    (&["test", "["], "it tests whether a lone word is empty"),
    (&["expr"], "it prints a lone word"),
    (&["let"], "it takes the word as arithmetic"),
];

const LONG: &str = "--unheard-of";

/// A short option that the real command has no use for.
fn short(command: &str) -> &'static str {
    match command {
        "curl" | "gawk" | "patch" | "unzip" | "wget" | "yq" => "-%",
        _ => "-Y",
    }
}

/// The function and the loop are for `local`, `return`, `break` and `continue`, and the subshell is for `exit`.
fn case(command: &str, option: &str) -> String {
    let closing = if command == "[" { "]" } else { "" };
    format!("(attempt() {{ for once in 1; do {command} {option} {closing}; done; }}; attempt) 2>&1 < /dev/null")
}

/// A failure for want of an operand names no option, and one that took the option for a file is no refusal either.
fn is_refusal(option: &str, printed: &Printed) -> bool {
    let mut words = printed.text.split(|character: char| !character.is_alphanumeric() && !"-%".contains(character));
    let is_named = words.any(|word| word.trim_start_matches('-') == option.trim_start_matches('-'))
        // bash reads a builtin's long option as the letter `-`.
        || printed.text.contains("--: invalid option");
    !printed.succeeded && is_named && !printed.text.contains("No such file")
}

fn takes_any_word(command: &str) -> bool {
    TAKE_ANY_WORD.iter().any(|(commands, _)| commands.contains(&command))
}

/// Tries both options on each command. Describes the attempts whose result is not as `is_expected` says.
fn surprises(side: Side, commands: &[String], is_expected: impl Fn(&str, &str, &Printed) -> bool) -> String {
    let attempts: Vec<_> = commands.iter().flat_map(|command| [(command, short(command)), (command, LONG)]).collect();
    let cases: Vec<_> = attempts.iter().map(|(command, option)| case(command, option)).collect();
    let results = attempts.iter().zip(Runner::new().run_batch(side, &cases));
    results
        .filter(|((command, option), printed)| !is_expected(command, option, printed))
        .map(|((command, option), printed)| {
            let ending = if printed.succeeded { "succeeds" } else { "fails" };
            format!(
                "{command} {option} {ending}, and prints: {:.200}\n",
                printed.text.trim().escape_debug().to_string()
            )
        })
        .collect()
}

#[test]
fn every_command_refuses_an_unknown_option_by_name() {
    let commands: Vec<_> = provided().into_iter().filter(|command| !takes_any_word(command)).collect();
    let accepted = surprises(Side::Sandbox, &commands, |_, option, printed| is_refusal(option, printed));
    assert!(accepted.is_empty(), "these are not refusals that name the option:\n{accepted}");
}

#[test]
fn only_commands_that_refuse_no_option_natively_are_excepted() {
    let commands: Vec<_> = provided().into_iter().filter(|command| takes_any_word(command)).collect();
    assert!(commands.iter().all(|command| has_oracle(command)));
    let refused = surprises(Side::Native, &commands, |_, option, printed| !is_refusal(option, printed));
    assert!(refused.is_empty(), "the real commands do refuse these:\n{refused}");
}
