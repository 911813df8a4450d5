//! Fuzzes the host's parser that `$PARSER` names. None may panic, hang or break what its callers rely on.

#![no_main]

use std::io::Write;
use std::path::Component;
use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use skillcell_format::tree::Node;
use skillcell_format::{Authority, NetRule, Package, PathRule, Size, Skill, Span, Tree, connector, strict};
use url::Url;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("frontmatter") => frontmatter,
    Ok("rules") => rules,
    Ok("archives") => archives,
    Ok("scanner") => scanner,
    Ok("connectors") => connectors,
    _ => panic!("set PARSER to frontmatter, rules, archives, scanner or connectors"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

fn package(files: &[(&str, &[u8])]) -> Package {
    let mut tree = Tree::new("sample");
    files.iter().for_each(|(path, bytes)| tree.insert(path, Node::Bytes(bytes.to_vec())).unwrap());
    tree.package("").unwrap()
}

fn frontmatter(bytes: &[u8]) {
    let package = package(&[("SKILL.md", bytes)]);
    let (read, remarks) = (Skill::read(&package), strict::check(&package));
    assert!(read.is_ok() || !remarks.errors.is_empty(), "what keeps to the letter of the rules must load");
}

fn rules(bytes: &[u8]) {
    /// A rule is stored as its text, so that must mean the same.
    fn read_back<T: std::str::FromStr + ToString + PartialEq + std::fmt::Debug>(text: &str) -> Option<T> {
        let rule: T = text.parse().ok()?;
        assert_eq!(rule.to_string().parse::<T>().ok().as_ref(), Some(&rule), "{}", rule.to_string());
        Some(rule)
    }

    Skill::read(&package(&[("SKILL.md", b"Text."), ("skillcell.toml", bytes)])).ok();
    let text = String::from_utf8_lossy(bytes);
    let (first, second) = text.split_once('\n').unwrap_or((&text, "https://example.com/"));
    let _ = (read_back::<Authority>(first), read_back::<Size>(first), read_back::<Span>(first));
    if let Some(rule) = read_back::<PathRule>(first).filter(PathRule::is_in_workspace) {
        assert!(rule.locate("/work".as_ref(), "/home".as_ref()).starts_with("/work"));
    }
    if let Some((rule, url)) = read_back::<NetRule>(first).zip(Url::parse(second).ok()) {
        assert!(!rule.allows("GET", &url) || rule.may_cover("GET", &url), "a deny-list reads a rule no more narrowly");
    }
}

fn archives(bytes: &[u8]) {
    // A fuzzer would never get past gzip's checksum.
    let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
    gzip.write_all(bytes).unwrap();
    for archive in [bytes, &gzip.finish().unwrap()] {
        let Ok(tree) = Tree::unpack("sample", archive, Size::mib(4)) else { continue };
        for package in
            tree.skill_folders("").iter().map(String::as_str).chain([""]).filter_map(|folder| tree.package(folder).ok())
        {
            let stays_inside =
                |path: &str| std::path::Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            assert!(package.files().all(|(path, _)| stays_inside(path)));
        }
    }
}

/// The length chooses the front end, so a seed reaches each after a few changes.
fn scanner(bytes: &[u8]) {
    const NAMES: [&str; 7] = ["SKILL.md", "run.py", "run.sh", "run.js", "run.ts", "package.json", "run"];
    let package = package(&[(NAMES[bytes.len() % NAMES.len()], bytes)]);
    skillcell_scanner::needs(&package);
    skillcell_scanner::Mentions::of(&package);
    skillcell_scanner::scan(package);
}

fn connectors(bytes: &[u8]) {
    let Ok(definition) = connector::read("sample.toml", bytes, false) else { return };
    connector::specs(&definition);
    for (name, tool) in &definition.tools {
        for arguments in tool.examples.iter().filter_map(|example| definition.arguments(tool, &example.arguments).ok())
        {
            for route in definition.routes(name, &definition.base_url) {
                let Ok(request) = route.request(&arguments) else { continue };
                let bases = definition.all_bases(&definition.base_url);
                assert!(bases.iter().any(|base| base.origin() == request.url.origin()), "no argument changes the host");
                assert!(request.url.path().starts_with(route.base_path()), "no argument leaves the base");
                route.admit(&route.method, &request.url, &request.body);
            }
        }
    }
}
