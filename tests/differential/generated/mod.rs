//! Cases that are made up from fixed seeds, for the commands whose input is a language of its own.

mod awk;
mod bc;
mod date;
mod printf;
mod random;
mod sed;
mod sort;

use random::Random;

use super::runner::{Runner, Side, excerpts};

const SEEDS: [u64; 2] = [1, 2];

/// A seed's cases are one script, which is one argument and so may have 128 KiB on Linux.
const CASES_PER_SEED: usize = 150;

fn assert_all_match(generate: fn(&mut Random) -> String) {
    let (runner, mut failures) = (Runner::new(), Vec::new());
    for seed in SEEDS {
        let mut random = Random::new(seed);
        let cases: Vec<_> = (0..CASES_PER_SEED).map(|_| generate(&mut random)).collect();
        let [native, ours] = [Side::Native, Side::Sandbox].map(|side| runner.run_batch(side, &cases));
        let useful = native.iter().filter(|printed| printed.succeeded && !printed.text.is_empty()).count();
        assert!(useful >= cases.len() * 3 / 4, "only {useful} cases succeed and print natively, so they show little");
        for ((case, native), ours) in cases.iter().zip(native).zip(ours) {
            if (&native.text, native.succeeded) != (&ours.text, ours.succeeded) {
                let endings = format!("succeeds natively: {}; in the sandbox: {}", native.succeeded, ours.succeeded);
                failures
                    .push(format!("{case}\n  {endings}\n{}", excerpts(native.text.as_bytes(), ours.text.as_bytes())));
            }
        }
    }
    let total = SEEDS.len() * CASES_PER_SEED;
    assert!(failures.is_empty(), "{} of {total} cases differ:\n\n{}", failures.len(), failures.join("\n\n"));
}

#[test]
fn awk_matches_native() {
    assert_all_match(awk::case);
}

#[test]
fn bc_matches_native() {
    assert_all_match(bc::case);
}

#[test]
fn date_matches_native() {
    assert_all_match(date::case);
}

#[test]
fn printf_matches_native() {
    assert_all_match(printf::case);
}

#[test]
fn sed_matches_native() {
    assert_all_match(sed::case);
}

#[test]
fn sort_matches_native() {
    assert_all_match(sort::case);
}
