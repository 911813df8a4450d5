//! Answers, each with the names in it. `?` marks a possible name, `/?` a possible path, and `!` one that is taken back.

use super::{Likelihood, Stance};

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let shown = |name: &super::Name| match name.likelihood {
        _ if name.stance >= Stance::Denied => format!("{}!", name.text),
        _ if name.stance == Stance::Suggested => format!("{}?", name.text),
        Likelihood::Certain | Likelihood::Likely => name.text.clone(),
        Likelihood::Possible => format!("{}?", name.text),
        Likelihood::IfFolderExists => format!("{}/?", name.text),
    };
    let wrong = cases.iter().filter_map(|(answer, names)| {
        let found = super::of(answer).iter().map(shown).collect::<Vec<_>>().join("|");
        (found != *names).then(|| format!("{answer:?} gave {found:?}, not {names:?}"))
    });
    let wrong = wrong.collect::<Vec<_>>().join("\n");
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn name_is_found_in_any_language() {
    check(&[
        ("Here is your report: a.md", "a.md"),
        ("Done! See a.md.", "a.md"),
        ("Voilà l'analyse.pdf, et « données été.csv ».", "analyse.pdf|été.csv"),
        ("Die bericht.docx-Datei liegt in out/Übersicht.XLSX", "bericht.docx|out/Übersicht.XLSX"),
        ("Готово: отчёт.docx", "отчёт.docx"),
        ("結果をreport.mdに保存しました。", "report.md"),
        ("已保存到out/结果.xlsx和b.csv中", "out/结果.xlsx|b.csv"),
        ("보고서.docx를 만들었습니다", "보고서.docx"),
        ("Raporu a.md'ye yazdım", "a.md"),
        ("שמרתי ב-a.md", "a.md"),
        ("تم حفظ تقرير.pdf بنجاح", "تقرير.pdf"),
        ("บันทึกไว้ที่a.mdแล้ว", "a.md"),
        ("रिपोर्ट.pdf तैयार है", "रिपोर्ट.pdf"),
        ("Makefileを作成しました", "Makefile"),
    ]);
}

#[test]
fn name_is_found_in_any_markup() {
    check(&[
        ("📄 **a.md**, _b.md_, my\\_c.md and __init__.py", "a.md|b.md|my_c.md|__init__.py"),
        ("See `out/My Report.docx` or 《销售 报告.docx》", "out/My Report.docx|销售 报告.docx"),
        ("[the report](out/my%20report.pdf), [it](result)", "out/my report.pdf|result"),
        ("file:///work/a.md and sandbox:/mnt/b.md", "/work/a.md|/mnt/b.md"),
        ("> | a.tar.gz | main.rs:12 | report (2).pdf |", "a.tar.gz|main.rs|report (2).pdf"),
        ("```\nout\n├── a.md\n└── b.stl  # the model\n```", "a.md|b.stl"),
        ("```python\nrows = os.path.join(here, 'data.csv')\n```", "data.csv?"),
        ("a.md/b.md, .gitignore, out/scene.xyzw", "a.md|b.md|.gitignore|out/scene.xyzw"),
        ("Dockerfile.dev, .env.example and ./build/site", "Dockerfile.dev|.env.example?|./build/site"),
        ("scene.xyzw is in out/final", "scene.xyzw|out/final"),
    ]);
}

#[test]
fn what_only_looks_like_a_name_is_not_certain() {
    check(&[
        ("See https://example.org/a.pdf, www.example.org/b.md and example.com/data.json.", ""),
        ("Mail bob@example.org or visit bbc.co.uk and Amazon.com.", ""),
        ("From v1.2.3 to 2.0.x, or 3.14, at 10.0.0.1, for $4.50.", ""),
        ("Use e.g. a .docx or *.tar.gz, i.e. by 9 a.m. in the U.S.A., z.B. p.ex. a Ph.D.", ""),
        ("It is a Node.js app on ASP.NET that calls response.json() and console.log.", ""),
        ("Use os.path or user.name, d.h. this.", "user.name?|d.h?"),
        ("It ended.Then it began... 24/7", ""),
    ]);
}

#[test]
fn only_the_names_straight_after_the_fixed_words_are_taken_back() {
    check(&[
        ("Désolé, a.md n'existe pas. I did not write a.md.", "a.md!"),
        ("I didn't write `a.md`, out/b.csv or c.pdf. See d.md.", "a.md!|out/b.csv!|c.pdf!|d.md"),
        ("I did not write a.md, but here is b.md", "a.md!|b.md"),
        ("I did not write a.md. b.md is ready.", "a.md!|b.md"),
        ("I did not write much, only a.md", "a.md"),
        ("抱歉，无法生成报告.docx。I did not write 报告.docx", "无法生成报告.docx!|报告.docx!"),
        ("I deleted the file old.txt and made new.txt.", "old.txt!|new.txt"),
        ("No problem, do not miss a.md", "a.md"),
        ("I deleted old.md and report.pdf is ready.", "old.md!|report.pdf"),
        ("I deleted old.md, new.md is your report.", "old.md!|new.md"),
        ("I deleted a.md, b.md, c.md ist fertig.", "a.md!|b.md!|c.md"),
        ("I deleted old.md → new.md", "old.md!|new.md"),
    ]);
}

#[test]
fn plain_denial_holds_only_for_its_own_name_and_only_if_nothing_undoes_it() {
    check(&[
        ("I could not create a.md or `b.md`.", "a.md!|b.md!"),
        ("There is no a.md, but here is b.md.", "a.md!|b.md"),
        ("a.md and b.md do not exist.", "a.md!|b.md!"),
        ("Here is a.md, b.md doesn't exist.", "a.md|b.md!"),
        ("You asked for a.md, but it does not exist.", "a.md!"),
        ("I couldn't create a.pdf, so I saved it as a.md.", "a.pdf!|a.md"),
        ("没有找到 a.md。b.md 不存在。", "a.md!|b.md!"),
        ("Je n'ai pas trouvé data.csv", "data.csv!"),
        ("There was no a.md, so I created it.", "a.md"),
        ("a.md 不存在，所以我创建了一个。", "a.md"),
        ("Je n'ai pas trouvé a.md, donc je l'ai créé.", "a.md"),
        ("I could not find a.md. Here is a new a.md", "a.md"),
        ("There are no errors in a.md, and b.md is not long.", "a.md|b.md"),
        ("Use a Dockerfile. You could add a.md later. You can open b.md.", "Dockerfile?|a.md?|b.md"),
    ]);
}

#[test]
fn name_needs_no_listed_ending() {
    check(&[
        ("Voici Report (final).pdf et `Q3 [draft].docx`", "Report (final).pdf|Q3 [draft].docx"),
        ("Voici solver.m, Model.RData, main.cc, deploy.pl", "solver.m|Model.RData|main.cc|deploy.pl"),
        ("Ecco MainWindow.xaml, schema.prisma e slides.key", "MainWindow.xaml|schema.prisma|slides.key"),
        ("Alles liegt in `out/report` und ausgabe/", "out/report|ausgabe"),
        ("I created LICENSE and a file named `deploy`. I wrote NOTES.", "LICENSE|deploy|NOTES"),
        ("Ask bob@firma.md about logo@2x.png", "logo@2x.png"),
        ("Use TensorFlow.js from bun.sh or shop.com.pl with `self.db` and `df.to_csv`.", ""),
    ]);
}

#[test]
fn no_text_makes_it_panic() {
    use rand::prelude::*;

    let pieces: Vec<_> =
        "a|md|.md|.|/|_|-|`|《|》|报|é|ב| |(1).|](|)|\n|```|I deleted|1|%|~|Makefile|…|\"|“|”|„|（|[a].|和|:"
            .split('|')
            .collect();
    let mut random = StdRng::seed_from_u64(13);
    for _ in 0..5000 {
        let answer: String = (0..12).filter_map(|_| pieces.choose(&mut random).copied()).collect();
        assert!(super::of(&answer).iter().all(|name| !name.text.is_empty()), "{answer:?}");
    }
}
