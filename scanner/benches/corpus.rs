//! CPU time to read and scan each skill in a folder of skills, on one thread.
//!
//! `cargo bench -p skillcell-scanner -- FOLDER`. With `--jsonl` it prints the reports too.

use rustix::time::{ClockId, clock_gettime};
use skillcell_format::Tree;

fn cpu_millis() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder =
        std::env::args().skip(1).find(|argument| !argument.starts_with("--")).ok_or("name a folder of skills")?;
    let mut times = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let (path, started) = (entry?.path(), cpu_millis());
        let scanned = skillcell_scanner::scan(Tree::open(&path)?.package("")?);
        times.push(cpu_millis() - started);
        if std::env::args().any(|argument| argument == "--jsonl") {
            let report = scanned.report();
            println!(
                "{}",
                serde_json::json!({"path": path, "verdict": report.verdict, "findings": report.findings, "millis": times.last()})
            );
        }
    }
    times.sort_by(f64::total_cmp);
    let (count, slowest) = (times.len(), times.last().ok_or("the folder is empty")?);
    let mean = times.iter().sum::<f64>() / count as f64;
    eprintln!("{count} skills: mean {mean:.2} ms of CPU, median {:.2} ms, slowest {slowest:.0} ms", times[count / 2]);
    Ok(())
}
