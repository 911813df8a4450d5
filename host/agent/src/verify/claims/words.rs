//! Splits a line of English or Chinese into the words that matter to a claim.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::verify::denials::MASK;
use crate::verify::shape::Likelihood;
use crate::verify::{names, pattern};

/// What a word does in a sentence about files.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Word {
    File(String),
    /// A verb whose object is made: "wrote".
    Made,
    /// A verb whose object is only used, and whose destination is made: "converted".
    Turned,
    /// "find": points to what an earlier verb made without naming it.
    Look,
    Me,
    Not,
    /// "will", "you": what follows has not happened, or was not the agent's doing.
    Unreal,
    /// "earlier": the verb near it is about another time.
    Earlier,
    /// "from": what follows is a source.
    From,
    /// "by": what came before was another's doing.
    By,
    /// "to": what follows is a destination.
    To,
    /// "in": a destination, or only where something is.
    In,
    /// "was": the file before is what the verb acts on.
    Was,
    /// "is": the same, but it may say only how things are.
    Is,
    /// The Chinese marks of a finished act.
    Done,
    The,
    /// Stands between a verb and its file without changing anything: "new", "file".
    Filler,
    /// "and", or a comma.
    And,
    /// A colon, a dash or a bracket, after which a name follows.
    Colon,
    /// "but": a new clause.
    But,
    /// The end of a sentence.
    Stop,
    Other,
}

impl Word {
    pub(super) fn is_unreal(&self) -> bool {
        matches!(self, Self::Not | Self::Unreal)
    }
}

const WORDS: &[(Word, &str)] = &[
    (
        Word::Made,
        "created wrote written saved generated made produced exported updated modified edited added built drafted prepared \
        stored rewrote rewritten overwrote regenerated recreated fixed rendered delivered attached ready \
        生成 创建 新建 建立 写入 写 撰写 编写 保存 存 另存 导出 输出 更新 修改 制作 做 产出 添加 新增 追加 修复 准备",
    ),
    (
        Word::Turned,
        "converted summarised summarized translated renamed moved copied merged combined compiled put placed appended \
        extracted collected downloaded recorded 转换 转 整理 汇总 总结 翻译 重命名 移动 复制 合并 放 提取 下载",
    ),
    (Word::Not, "not never no nothing none neither cannot unable failed 未 没 没有 无法 不 不能 不会 未能"),
    (
        Word::Unreal,
        "will would could can should shall may might must if when once unless whether need needs want please you they someone \
        somebody last 将会 将要 会 可以 可 能 需要 请 如果 若 是否 打算 计划 你 您",
    ),
    (Word::Earlier, "earlier previously already originally yesterday 之前 上次 此前 先前 早已 原本 昨天 失败"),
    (
        Word::From,
        "from of for on about using with that which like than per see read 从 根据 基于 依据 按照 参考 关于 读取 使用 用 来自 见",
    ),
    (Word::By, "by 由"),
    (Word::To, "to into as onto at called named 到 至 为 成 名为 命名为 于"),
    (Word::In, "in under 在"),
    (Word::Was, "was were been"),
    (Word::Is, "is are"),
    (Word::Me, "i we"),
    (Word::Look, "find 查看 查收 路径 位于"),
    (Word::Done, "已 已经 了 好 完成 完毕 成功"),
    (Word::The, "the a an your my this these both"),
    (
        Word::Filler,
        "has have now also successfully just new final file files document documents report spreadsheet workbook presentation deck \
        script page image chart table summary output word excel powerpoint pdf markdown json csv html python following two three \
        文件 文档 一个 一份 新的 以下 如下 中 里 均 都 也 您的 你的 为您 为你 帮您 帮你 给您 给你",
    ),
    (Word::And, "and plus 和 与 及 以及"),
    (Word::But, "but however so because though although 但 但是 不过 然后"),
];

static CLASSES: LazyLock<HashMap<&str, &Word>> =
    LazyLock::new(|| WORDS.iter().flat_map(|(class, words)| words.split(' ').map(move |word| (word, class))).collect());

/// The label of a link, which says nothing of the file that it leads to.
static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[[^\]]*\]\("));

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        (?<name>(?:\]\()?\x{e000}|`\x{e000}[^`\x{e000}]*`)
        | (?<code>`[^`]*`)
        | (?<word>[[:alpha:]]+(?:['’][[:alpha:]]+)?|\p{Han}+)
        | (?<stop>[.!?;](?:\s|$)|[。！？；])
        | (?<and>[,，、])
        | (?<colon>[:：—–(（→]|\s-\s)",
    )
});

pub(super) fn of(line: &str) -> Vec<Word> {
    let line = LABEL.replace_all(&names::plain(line), "](").into_owned();
    let mut mentions = names::in_line(&line, false);
    mentions.retain(|mention| mention.name.likelihood >= Likelihood::Likely);
    let masked = names::mask(&line, mentions.iter().map(|mention| mention.span.clone()));
    let (mut words, mut mentions) = (Vec::new(), mentions.into_iter());
    for found in TOKEN.captures_iter(&masked) {
        let has = |name| found.name(name).map(|part| part.as_str());
        let mention = mentions.by_ref().take(found[0].matches(MASK).count()).last();
        match (mention.filter(|_| has("name").is_some()), has("word")) {
            (Some(mention), _) if mention.is_quoted => words.push(Word::File(mention.name.text)),
            (Some(mention), _) => split_name(&mention.name.text, &mut words),
            // "Put it in a.md" is advice, though the verb's past has the same spelling.
            (_, Some("Put")) => words.push(Word::Unreal),
            (.., Some(word)) if word.starts_with(|c: char| c.is_ascii()) => words.push(english(word)),
            (.., Some(run)) => words.extend(chinese(run).into_iter().map(|(_, word)| word)),
            _ if has("stop").is_some() => words.push(Word::Stop),
            _ if has("and").is_some() => words.push(Word::And),
            _ if has("colon").is_some() => words.push(Word::Colon),
            _ => words.push(Word::Other),
        }
    }
    words
}

fn english(word: &str) -> Word {
    let word = word.to_lowercase().replace('’', "'");
    match CLASSES.get(word.split('\'').next().unwrap_or_default()) {
        _ if word.ends_with("n't") => Word::Not,
        _ if word.ends_with("'ll") || word.ends_with("'d") => Word::Unreal,
        Some(&class) => class.clone(),
        // "a script parsing a.csv".
        None if word.ends_with("ing") => Word::From,
        None => Word::Other,
    }
}

/// The words of unspaced text, longest first, each with the offset at which it ends.
fn chinese(run: &str) -> Vec<(usize, Word)> {
    let (mut words, mut start) = (Vec::new(), 0);
    while start < run.len() {
        let ends: Vec<_> = run[start..].char_indices().map(|(at, c)| start + at + c.len_utf8()).take(3).collect();
        let known = ends.iter().rev().find_map(|&end| {
            Some((end, (*CLASSES.get(&run[start..end]).filter(|_| !run[start..end].is_ascii())?).clone()))
        });
        let (end, word) = known.unwrap_or((ends[0], Word::Other));
        words.push((end, word));
        start = end;
    }
    words
}

/// A bare name runs on from the Chinese before it. It is taken to start after the last word that can lead to one.
fn split_name(run: &str, words: &mut Vec<Word>) {
    let stem_end = run.find('/').or(run.rfind('.')).unwrap_or(0);
    let before = chinese(&run[..stem_end]);
    let leads = |(end, word): &(usize, Word)| {
        (*end < stem_end || run[*end..].starts_with('/')) && !matches!(word, Word::Other | Word::Unreal | Word::Not)
    };
    let count = before.iter().rposition(leads).map_or(0, |last| last + 1);
    let start = before[..count].last().map_or(0, |(end, _)| *end);
    words.extend(before.into_iter().take(count).map(|(_, word)| word));
    words.push(Word::File(run[start..].to_owned()));
}
