//! Lists the files in `page/` for embedding. They are served as they are written, so building needs no Node.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("page");
    let mut files = Vec::new();
    for entry in fs::read_dir(&folder)? {
        let path = entry?.path();
        let media_type = match path.extension().and_then(|ending| ending.to_str()) {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("js") => "text/javascript; charset=utf-8",
            Some("svg") => "image/svg+xml",
            Some("png") => "image/png",
            Some("webmanifest") => "application/manifest+json",
            _ => continue,
        };
        files.push(format!("({:?}, {media_type:?}, include_bytes!({path:?})),", path.file_name().unwrap_or_default()));
    }
    files.sort();
    fs::write(PathBuf::from(env::var("OUT_DIR")?).join("page.rs"), format!("&[{}]", files.concat()))?;
    println!("cargo::rerun-if-changed={}", folder.display());
    Ok(())
}
