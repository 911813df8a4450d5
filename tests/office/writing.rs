//! `docx`, `xlsx` and `pptx`.

use serde_json::json;

use super::{check, holds, office, part, samples, text};
use crate::harness::World;

#[test]
fn markdown_becomes_real_styles_lists_tables_and_links() {
    let world = World::new();
    world.write("a chart.png", samples::png(2000, 1000));
    let markdown = "# Plan & <goal>\n\n**b** *i* `c` [site](https://example.com/?a=1&b=2) [down](#the-end) \
        [bad](file:///etc/passwd)[^n]\n\n3. three\n   - inner\n4. four\n\n> quoted\n\n1. anew\n\n```\nif a < b:\n\tpass\n```\n\n\
        | k | v |\n|---|--:|\n| x | 1 |\n\n![Sales](a%20chart.png)\n\n## The end\n\n[^n]: A note.\u{1}";
    office(&world, "docx", json!({"path": "new/folder/a.docx", "markdown": markdown}))
        .ok()
        .prints("file:///etc/passwd is plain text");
    let part = |name| part(&world, "new/folder/a.docx", name);
    let styles = ["Heading1", "Heading2", "ListNumber", "ListBullet", "Quote", "Code", "InlineCode", "Hyperlink"];
    holds(&part("word/document.xml"), &styles);
    holds(&part("word/styles.xml"), &styles);
    // The image is as wide as the text, in its own proportions.
    holds(
        &part("word/document.xml"),
        &["<w:b/>", "<w:i/>", "<w:tblHeader/>", "w:anchor=", r#"cx="5731510" cy="2865755""#],
    );
    let links = part("word/_rels/document.xml.rels");
    assert!(links.contains("https://example.com/?a=1&amp;b=2") && !links.contains("passwd"), "{links}");
    check(&world, "new/folder/a.docx").ok();
    assert_eq!(
        text(&world, "new/folder/a.docx").ok().stdout.trim_end(),
        "# Plan & <goal>\nb i c site down bad[footnote 1]\n3. three\n  - inner\n4. four\nquoted\n1. anew\nif a < b:\n\tpass\n\n\
         | k | v |\n| x | 1 |\n\n[image: Sales]\n## The end\n\n[footnote 1]: A note."
    );
}

#[test]
fn east_asian_text_gets_its_language_and_font() {
    let world = World::new();
    for (words, tag, font) in [
        ("这是季度报告", "zh-CN", "Microsoft YaHei"),
        ("這是季度報告", "zh-TW", "Microsoft JhengHei"),
        ("これは報告です", "ja-JP", "Yu Gothic"),
        ("분기 보고서", "ko-KR", "Malgun Gothic"),
    ] {
        office(&world, "docx", json!({"path": "a.docx", "markdown": words})).ok();
        holds(
            &part(&world, "a.docx", "word/styles.xml"),
            &[&format!("w:eastAsia=\"{tag}\""), &format!("w:eastAsia=\"{font}\"")],
        );
        office(&world, "pptx", json!({"path": "a.pptx", "slides": [{"title": words}]})).ok();
        holds(&part(&world, "a.pptx", "ppt/slides/slide1.xml"), &[&format!("lang=\"{tag}\"")]);
        holds(&part(&world, "a.pptx", "ppt/theme/theme1.xml"), &[&format!("<a:ea typeface=\"{font}\"")]);
    }
}

#[test]
fn chinese_needs_no_spaces_around_emphasis_and_gains_none_at_a_line_end() {
    let world = World::new();
    office(&world, "docx", json!({"path": "a.docx", "markdown": "**注意：**增长**50%**的\n是**“新品”**。`甲，*乙`"}))
        .ok();
    text(&world, "a.docx").ok().prints("注意：增长50%的是“新品”。甲，*乙");
    assert_eq!(part(&world, "a.docx", "word/document.xml").matches("<w:b/>").count(), 3);
}

#[test]
fn only_a_formula_cell_is_a_formula() {
    let world = World::new();
    let rows = json!([["=header"], ["=1+1"], ["+1"], ["@SUM(A1)"], ["{=A1}"], [{"value": "=A2"}], ["007"], [{"formula": "=LEN(A2)"}]]);
    office(&world, "xlsx", json!({"path": "a.xlsx", "sheets": [{"rows": rows}]})).ok().prints("A1 starts with =");
    let sheet = part(&world, "a.xlsx", "xl/worksheets/sheet1.xml");
    assert_eq!((sheet.matches("<f").count(), sheet.matches(r#"t="s""#).count()), (1, 7), "{sheet}");
    holds(&sheet, &["<f>LEN(A2)</f>"]);
    holds(&part(&world, "a.xlsx", "xl/styles.xml"), &[r#"quotePrefix="1""#]);
}

#[test]
fn a_sheet_has_a_header_formats_and_widths_that_fit() {
    let world = World::new();
    let rows = json!([
        ["名称", "Share", "Day", "Id", "Ok"],
        ["华东地区第一季度销售", 0.25, {"date": "2024-02-29"}, 110101199003071234_u64, true],
        [null, {"formula": "SUM(B2:B2)", "bold": true}],
    ]);
    let sheets = json!([{"name": "销售", "rows": rows, "columns": [{}, {"format": "0.0%"}]}, {"rows": []}]);
    office(&world, "xlsx", json!({"path": "out/a.xlsx", "sheets": sheets})).ok();
    holds(
        &part(&world, "out/a.xlsx", "xl/worksheets/sheet1.xml"),
        &[r#"state="frozen""#, r#"min="1" max="1" width="25."#],
    );
    holds(&part(&world, "out/a.xlsx", "xl/styles.xml"), &[r#"formatCode="0.0%""#, "<b/>", "FF1F3A5F"]);
    text(&world, "out/a.xlsx").ok().prints(
        "## Sheet: 销售\n1 | 名称 | Share | Day | Id | Ok |\n\
         2 | 华东地区第一季度销售 | 0.25 | 2024-02-29 | 110101199003071234 | TRUE |\n3 |  | 0.25 {=SUM(B2:B2)} |\n\n## Sheet: Sheet2",
    );
    check(&world, "out/a.xlsx").ok().prints("2 sheets");
}

#[test]
fn slides_fill_the_placeholders_of_real_layouts() {
    let world = World::new();
    world.write("p.jpg", samples::jpeg());
    let slides = json!([
        {"title": "Part one"},
        {"title": "1. Points", "bullets": ["- **a** & b", "  inner", "# of users"], "notes": "Say\nthis"},
        {"title": "Both", "table": [["k", "v"], ["x", 1.5]], "image": "p.jpg"},
    ]);
    office(&world, "pptx", json!({"path": "out/a.pptx", "title": "Deck", "subtitle": "2025", "slides": slides})).ok();
    let part = |name: String| part(&world, "out/a.pptx", &name);
    for (slide, layout, name) in
        [(1, 1, "Title Slide"), (2, 3, "Section Header"), (3, 2, "Title and Content"), (4, 4, "Two Content")]
    {
        holds(&part(format!("ppt/slides/_rels/slide{slide}.xml.rels")), &[&format!("slideLayout{layout}.xml")]);
        let (slide, layout) =
            (part(format!("ppt/slides/slide{slide}.xml")), part(format!("ppt/slideLayouts/slideLayout{layout}.xml")));
        let used: Vec<_> = slide.split("<p:ph ").skip(1).map(|rest| rest.split_once("/>").unwrap().0).collect();
        assert!(used.len() >= 2, "{slide}");
        holds(&layout, &[&used[..], &[name]].concat());
    }
    check(&world, "out/a.pptx").ok().prints("4 slides");
    text(&world, "out/a.pptx")
        .ok()
        .prints("## Slide 1\nDeck\n2025\n")
        .prints("## Slide 3\n1. Points\na & b\n  inner\n# of users\nNotes: Say\nthis\n")
        .prints("| k | v |\n| x | 1.5 |");
}

#[test]
fn text_shrinks_and_then_continues_on_further_slides_with_nothing_lost() {
    let world = World::new();
    let points = |count| (1..=count).map(|n| format!("point {n};")).collect::<Vec<_>>();
    let rows: Vec<_> = (0..30).map(|n| [format!("row {n};")]).collect();
    let slides = json!([{"title": "Full", "bullets": points(11)}, {"title": "Long", "bullets": points(30)}, {"title": "Table", "table": rows}]);
    office(&world, "pptx", json!({"path": "a.pptx", "slides": slides}))
        .ok()
        .prints("`slides[1]` did not fit")
        .never_shows("slides[0]");
    holds(&part(&world, "a.pptx", "ppt/slides/slide1.xml"), &[r#"sz="1900""#]);
    let all = text(&world, "a.pptx").ok().prints("Long (3/3)").prints("Table (3/3)").stdout;
    assert_eq!(
        (all.matches("point ").count(), all.matches("row ").count(), all.matches("row 0;").count()),
        (41, 32, 3)
    );
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let world = World::new();
    world.write("cut.png", &samples::png(99, 99)[..50]);
    world.write("p.webp", samples::WEBP);
    for format in ["docx", "xlsx", "pptx"] {
        world.write(&format!("old.{format}"), "as it was");
    }
    let before = world.snapshot(".");
    let cell = |cell| json!({"sheets": [{"rows": [["a"], [1, cell]]}]});
    let slide = |slide| json!({"slides": [{"title": "fine"}, slide]});
    for (tool, mut arguments, code, cause) in [
        ("docx", json!({"markdown": " \n"}), 1, "no content"),
        ("docx", json!({"markdown": "![](gone.png)"}), 1, "the image gone.png"),
        ("docx", json!({"markdown": "![](cut.png)"}), 1, "cut.png: it cannot be decoded"),
        ("docx", json!({"markdown": "![](p.webp)"}), 1, "must be PNG, JPEG or GIF"),
        ("docx", json!({"markdown": ">".repeat(50_000)}), 1, "nested more than"),
        ("xlsx", json!({"sheets": []}), 1, "at least one"),
        ("xlsx", json!({"sheets": [{"name": "a/b", "rows": []}]}), 1, "a/b"),
        ("xlsx", json!({"sheets": [{"name": "a", "rows": []}, {"name": "A", "rows": []}]}), 1, "already"),
        ("xlsx", cell(json!("x".repeat(40_000))), 1, "cell B2"),
        ("xlsx", cell(json!({"formula": "SUM(A1"})), 1, "lacks a closing `)`"),
        ("xlsx", cell(json!({"formula": "1+webservice (A1)"})), 1, "reaches outside"),
        ("xlsx", cell(json!({"formula": "app|'topic'!A1"})), 1, "another program"),
        ("xlsx", cell(json!({"date": "2025-02-30"})), 2, "is not a date"),
        ("xlsx", cell(json!({"formla": "A1"})), 2, "sheets[0].rows[1][1]"),
        ("xlsx", cell(json!({"formula": "A1", "value": 1})), 2, "only one of"),
        ("pptx", json!({"slides": []}), 1, "`slides` is empty"),
        ("pptx", slide(json!({"title": "a", "bullets": ["word ".repeat(900)]})), 1, "`slides[1]`: the bullet"),
        ("pptx", slide(json!({"title": "word ".repeat(900)})), 1, "title is too long"),
        ("pptx", slide(json!({"title": "a", "bullets": ["b"], "table": [["c"]], "image": "d"})), 1, "only two"),
    ] {
        for stem in ["old", "new/a"] {
            arguments["path"] = json!(format!("{stem}.{tool}"));
            office(&world, tool, arguments.clone()).exits(code).says(cause);
        }
    }
    office(&world, "docx", json!({"path": "a.pdf", "markdown": "a"})).exits(1).says("must end in .docx");
    assert_eq!(world.snapshot("."), before);
}
