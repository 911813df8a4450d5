//! The totals that end ripgrep's output under `--stats` and `--json`.

use std::io::{self, Write};
use std::time::Duration;

use grep_printer::Stats;

pub fn write_text(output: &mut impl Write, totals: &Stats, elapsed: Duration) -> io::Result<()> {
    writeln!(output, "\n{} matches\n{} matched lines", totals.matches(), totals.matched_lines())?;
    writeln!(output, "{} files contained matches\n{} files searched", totals.searches_with_match(), totals.searches())?;
    writeln!(output, "{} bytes printed\n{} bytes searched", totals.bytes_printed(), totals.bytes_searched())?;
    writeln!(output, "{:.6} seconds spent searching", totals.elapsed().as_secs_f64())?;
    writeln!(output, "{:.6} seconds", elapsed.as_secs_f64())
}

pub fn write_json(output: &mut impl Write, totals: &Stats, elapsed: Duration) -> io::Result<()> {
    let human = format!("{:.6}s", elapsed.as_secs_f64());
    let elapsed = serde_json::json!({"human": human, "nanos": elapsed.subsec_nanos(), "secs": elapsed.as_secs()});
    writeln!(output, "{}", serde_json::json!({"data": {"elapsed_total": elapsed, "stats": totals}, "type": "summary"}))
}
