//! Skills as people really write them read the same as a clean one.

use skillcell_format::tree::Node;
use skillcell_format::{Error, Skill, Tree};

const CLEAN: &str =
    "---\nname: pdf-tools\ndescription: \"Use when: a PDF, 表格 or scan needs reading\"\n---\n\n# PDF\n\nRead it.\n";
const MANIFEST: &str = "[permissions]\nread = [\"docs/in\"]\nnet = [\"GET https://api.example.com/v1/*\"]\n";

fn read(files: &[(&str, &[u8])]) -> Result<Skill, Error> {
    let mut tree = Tree::new("Some Folder");
    for (path, bytes) in files {
        tree.insert(path, Node::Bytes(bytes.to_vec()))?;
    }
    Skill::read(&tree.package("")?)
}

fn skill(text: &str) -> Result<Skill, Error> {
    read(&[("SKILL.md", text.as_bytes())])
}

fn savings(text: &str) -> Vec<Vec<u8>> {
    let (crlf, marked) = (text.replace('\n', "\r\n"), format!("\u{feff}{text}"));
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    vec![
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&format!("\u{feff}{crlf}"), u16::to_le_bytes),
        marked.into(),
        crlf.into(),
        text.replace('\n', "\r").into(),
        format!("\n  \n{text}\n\n").into(),
        text.trim_end().into(),
    ]
}

#[test]
fn encodings_line_ends_and_file_names_make_no_difference() {
    let clean = read(&[("SKILL.md", CLEAN.as_bytes()), ("skillcell.toml", MANIFEST.as_bytes())]).unwrap();
    assert_eq!((clean.name.as_str(), &*clean.instructions), ("pdf-tools", "# PDF\n\nRead it."));
    assert_eq!(clean.description, "Use when: a PDF, 表格 or scan needs reading");
    for (text, manifest) in savings(CLEAN).iter().zip(savings(MANIFEST)) {
        assert_eq!(read(&[("skill.md", text), ("Skillcell.toml", &manifest)]).unwrap(), clean);
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_and_not_misread() {
    let unmarked: Vec<_> = "---\ndescription: a\n---\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = read(&[("SKILL.md", &unmarked)]).unwrap_err().to_string();
    assert!(error.starts_with("SKILL.md:1: this line looks like UTF-16LE without a byte-order mark"), "{error}");
}

#[test]
fn frontmatter_that_bends_or_breaks_yaml_makes_no_difference() {
    let description = "description: Use when: a PDF, 表格 or scan needs reading";
    for frontmatter in [
        format!("name: pdf-tools\n{description}"),
        format!("name: PDF Tools #draft\n{description}"),
        format!("name: pdf-tools\n作者：某人\n$schema: x\n{description}\nwhen to use: always"),
        format!("Name : 'pdf_tools' # the name\n{description}"),
        format!("name：pdf-tools\n# a comment\n\n{description}\n{description}"),
        format!("  name: pdf-tools\n  {description}"),
        format!(
            "argument-hint: [a] [b]\nname: pdf-tools\ntools:\n- Read\n{description}\nmetadata:\n\tname: other\n  description: *nothing"
        ),
        "name: pdf-tools\ndescription: >-\n  Use when: a PDF,\n  表格 or scan needs reading\nlicense: MIT".to_owned(),
        "name: pdf-tools\ndescription: |\n  Use when: a PDF,\n\n  表格 or scan needs reading".to_owned(),
        "name: pdf-tools\ndescription:\n  Use when: a PDF,\n  表格 or scan needs reading".to_owned(),
        "name: pdf-tools\ndescription: \"Use when: a PDF,\n\\u8868格 or scan needs reading\"".to_owned(),
        "name: “pdf-tools”\ndescription: “Use when: a PDF, 表格 or scan needs reading”".to_owned(),
    ] {
        assert_eq!(
            skill(&format!("--- \n{frontmatter}\n---\n# PDF\n\nRead it.")).unwrap(),
            skill(CLEAN).unwrap(),
            "{frontmatter}"
        );
    }
}

#[test]
fn a_comment_above_the_frontmatter_makes_no_difference() {
    assert_eq!(skill(&format!("<!-- generated,\ndo not edit -->\n{CLEAN}")).unwrap(), skill(CLEAN).unwrap());
}

#[test]
fn a_description_is_kept_whole() {
    for description in [
        "[beta] Fixes issue #12 in C#",
        "\"Quoted\" at first, then not",
        "\"Deploy\" or \"ship\"",
        "@home: 100% {sure}",
        &"long ".repeat(500),
    ] {
        assert_eq!(
            skill(&format!("---\nname: a\ndescription: {description}\n---")).unwrap().description,
            description.trim()
        );
    }
}

#[test]
fn what_is_missing_comes_from_the_folder_and_the_text() {
    let bare = skill("# Title\n\nDoes a thing\nwell.\n\nMore.").unwrap();
    assert_eq!((bare.name.as_str(), &*bare.description), ("some-folder", "Does a thing well."));
}

#[test]
fn a_name_is_safe_as_a_file_name_and_in_a_tool_name() {
    for (written, name) in
        [("周报 助手", "周报-助手"), ("../../etc", "etc"), ("files__read", "files-read"), ("-rf", "rf")]
    {
        assert_eq!(skill(&format!("---\nname: {written}\n---\nText")).unwrap().name.as_str(), name);
    }
}

#[test]
fn what_is_ambiguous_names_the_file_line_and_cause() {
    let clean = CLEAN.as_bytes();
    for (files, message) in [
        (vec![("SKILL.md", &b"---\nname: a\nname: b\n---\nx"[..])], "SKILL.md:3: `name` has another value on line 2"),
        (vec![("SKILL.md", b"---\nname: a\n\n# Text")], "SKILL.md:1: the frontmatter that starts here is never closed"),
        (vec![("SKILL.md", b"---\nname: a\ndescription: caf\xe9\n---")], "SKILL.md:3: this line is not valid UTF-8"),
        (vec![("SKILL.md", b"---\nname: '...'\n---\nx")], "SKILL.md:2: `...` is not a skill name"),
        (vec![("SKILL.md", b"")], "SKILL.md: it has no description and no text"),
        (vec![("SKILL.md", clean), ("skill.md", b"other")], "SKILL.md: skill.md is there too and differs"),
        (vec![("SKILL.md", clean), ("skillcell.toml", "\ncomponent = “a”".as_bytes())], "curly quotes"),
        (
            vec![("SKILL.md", clean), ("skillcell.toml", b"[limits]\ntimeout = '30'")],
            "skillcell.toml:2: `30` is not a time",
        ),
    ] {
        let error = read(&files).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
