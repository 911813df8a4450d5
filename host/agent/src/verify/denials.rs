//! Finds the names that an answer takes back, denies or only suggests.
//!
//! The patterns read text in which each name is replaced by [`MASK`]. Each is narrow and is tied to the name, since a "not"
//! elsewhere in a sentence denies nothing: "No problem, here is a.md".

use std::sync::LazyLock;

use regex::Regex;

/// Stands for a name. It is a character for private use, so it has no meaning in an answer.
pub(super) const MASK: char = '\u{e000}';

/// What an answer says of a name, from the least to the most that it takes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stance {
    Asserted,
    /// The file is one that someone could make: "You could add a.md".
    Suggested,
    /// Plain words say that the file is not there, or was not made.
    Denied,
    /// The fixed words say that the file was not made, or is gone or empty.
    Disowned,
}

/// The parts that the patterns share. A part may use those after it.
const PARTS: [(&str, &str); 10] = [
    // A later name belongs to the list only if no verb follows it, as one does in "I deleted a.md and b.md is ready".
    (
        "<OBJECTS>",
        r"<NAME>(?:(?:<AND><NAME>)+(?:\s*(?:$|[.,;!?，。；！)])
        |\ (?:and|but|because|since|as|so|yet|either|from|in|here|anywhere|for\ you|after\ all)\b))?",
    ),
    // Only a list that starts its sentence is one subject, unlike that in "Here is a.md, b.md does not exist".
    ("<SUBJECTS>", r"(?:(?:^|[.!?。]\s*|sorry,\ |but\ )(?:both\ |the\ files\ )?(?:<NAME><AND>)+)?<NAME>"),
    ("<NAME>", r"[\p{Han}\p{Katakana}ー--[了已请见在是]]{0,10}\x{e000}"),
    ("<AND>", r"(?:\s*[,、]\s*(?:(?:and|n?or)\ )?|\ (?:and|n?or)\ |\s*[和或与及]\s*)(?:the\ )?(?:file\ )?"),
    (
        "<THE>",
        r"(?:\ (?:the|an?|any|your|such|actual|files?|folder|directory|named|called|report|script|document))*:?\ ",
    ),
    (
        "<NOT>",
        r"(?:\b(?:not|never|cannot|unable\ to|failed\ to)|n['’]t)(?:\ (?:actually|really|yet|been|be|able\ to|manage\ to))*",
    ),
    ("<MAKE>", r"(?:create|write|make|save|generate|produce|export|build|update|change|modify|edit|find|locate|see)"),
    (
        "<MADE>",
        r"(?:created|written|wrote|made|saved|generated|produced|exported|built|updated|changed|modified|found)",
    ),
    (
        "<未>",
        r"(?:没有?|未能?|无法|不能|没能|没法)(?:真正|实际|成功|被)?(?:创建|生成|写入|写|保存|找到|发现|导出|修改|读取|打开)",
    ),
    ("<END>", r"[^\x{e000}.!。！\n]*(?:$|[.!。！])"),
];

static DISOWNED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"I\ (?:did\ not\ write|didn['’]t\ write|deleted|emptied)<THE><OBJECTS>"));

static DENIED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"<NOT>\ (?:<MAKE>|<MADE>|read|open|access|have|contain)(?:\ or\ \w+)?<THE><OBJECTS>
        | (?:\b(?:is|are|was|has|have|found|see|contains)\ no|there['’]s\ no|\bthere\ (?:is|was)(?:n['’]t|\ not)
            |\bso\ no|\bI(?:\ have|['’]ve)?\ (?:removed|deleted)|no\ such\ file(?:\ or\ directory|\ as)?)<THE><OBJECTS>
        | \bno<THE><NAME>\ (?:file\ )?(?:exists|(?:was|has\ been)\ <MADE>)
        | <SUBJECTS>\ (?:file\ |folder\ )?(?:(?:do|does|did|is|are|was|were|has|have|could|can)\ ?)?
            (?:<NOT>\ (?:(?:seem|appear)\ to\ )?(?:exist|there|present|<MADE>|in\ (?:this|the|your)\ (?:folder|directory|workspace))\b
            | (?:missing|absent|gone)(?:$|[.,;]|\ from|\ in) | no\ longer\ exists)
        | \x{e000}[^\x{e000}\n]{0,60}(?:\bno\ such\ file|\b(?:it|that\ file)\ does(?:\ not|n['’]t)\ exist|\bI\ was\ wrong|\bbut\ found\ (?:nothing|none)(?:$|\.)
            |<NOT>\ (?:find|create|write)\ it(?:$|[.,;]))
        | (?:<未>|找不到|不存在|没有|删除了|已删除)\s*<OBJECTS>
        | <SUBJECTS>\s*(?:这个)?(?:文件)?[并还尚都均]?(?:不存在|<未>|找不到|(?:创建|生成|写入|保存)失败)

        # The commonest ways to say that a file was not found, in some other languages.
        | (?: \bpas\ (?:pu\ )?(?:trouv|cré)\w+ | \bn['’]y\ a\ (?:pas\ de|aucun) | \bgibt\ (?:es\ )?(?:hier\ )?keine?
            | \b(?:no|não|non)\ (?:(?:he|ho|pude|consegui|se)\ )?(?:encontr\w+|trov\w+|exist\w+|esiste|hay|há|crear|criar)
            | \bне\ (?:удалось\ )?(?:наш[её]л|нашла|найден|найти|создать) )
            (?:\ (?:le|el|o|il|ningún|fichier|Datei|archivo|arquivo|file|файл))*\ <OBJECTS>
        | \x{e000}\s*(?: n['’]existe\ pas | est\ introuvable | (?:existiert|gibt\ es)\ nicht
            | (?:wurde\ |leider\ )*nicht\ (?:gefunden|finden|erstell\w+) | (?:no|não|non)\ (?:existe|esiste)
            | не\ (?:найден|существует) | [はがを](?:見つかりません|存在しません|ありません|作成できません)
            | [을를이가은는]?\ ?(?:파일[을이은]\ )?(?:찾을\ 수\ 없|없습니다|존재하지\ 않) )",
    )
});

static SUGGESTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[.!?]\ |\b(?:could|should|might|may|would|can|(?:shall|should)\ I|(?:need|want|me)\ to|please)\ (?:also\ )?)
            (?:create|add|write|make|generate)<THE><OBJECTS>
        | (?:\bwould|\bcould|['’]d)\ (?:write|save|put)\ (?:\w+\ ){1,2}(?:to|in|as)\ <OBJECTS>
        | \b(?:use|needs?|consider|try|recommend|suggest)(?:\ \w+ing)?\ an?\ <OBJECTS>
        | (?:可以|建议|需要|是否|要不要)[你您我再先]*(?:创建|添加|新建|生成|使用一个)\s*<OBJECTS>",
    )
});

/// A denial of every file, which names none.
static NOTHING_MADE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:no\ (?:such\ )?(?:files?|report|document)|nothing)\ (?:was|were|has\ been|have\ been)\ (?:actually\ )?<MADE>
        | <NOT>\ (?:<MAKE>|<MADE>)\ (?:it|them|anything|(?:a|any|the|that|this|those)\ (?:files?|report|document))\b
        | \b(?:it|file|files|report|document)\ (?:do|does|was|were|has|could)\ ?<NOT>\ (?:exist|<MADE>)
        | \bno\ such\ file | \b(?:made|created|wrote|is)\ no\ file
        | <未>(?:任何|该|这个|那个)?(?:文件|报告|它) | (?:文件|报告|它)[并还尚]?(?:不存在|<未>) | 没有(?:这个|该)文件",
    )
});

/// Words that undo a denial, as in "There was no a.md, so I created it".
static MADE_AFTER_ALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: (?:\bI|\bwe|['’]ve|\bhave|\band|\bso)\ (?:now\ |just\ |then\ )?(?:re)?(?:created|wrote|written|made|generated|added|built)
                \ (?:it|one|them|a\ new|the\ file|that\ file)\b
            | \bhere\ it\ is | \b(?:it|but)\ (?:now\ (?:exists|does|is)|(?:is|does|exists)\ (?:there\ |ready\ )?now|is\ ready)
            | \b(?:it\ has|but\ has)\ (?:now\ )?been\ <MADE>
            | (?:已经?|所以我?|于是我?)(?:为[你您]|帮[你您])?(?:重新)?(?:创建|生成|新建)
            | \bl['’]ai\ (?:donc\ )?(?:re)?créé | \b(?:sie|ihn|es|neu)\ (?:erstellt|angelegt) | \bl[oa]\ (?:he\ creado|creé)
            | \bcriei | \bl['’]ho\ creat | \bсоздала?\b | 作成しました | 만들었 | 생성했 )<END>",
    )
});

static LONGER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x{e000}[./_-]?[[:alnum:]]"));

/// What `text` says of each of its masked names, in order.
pub(super) fn stances(text: &str) -> Vec<Stance> {
    let mut stances: Vec<_> = text.match_indices(MASK).map(|(at, _)| (at, Stance::Asserted)).collect();
    for (stance, words) in [(Stance::Suggested, &SUGGESTED), (Stance::Denied, &DENIED), (Stance::Disowned, &DISOWNED)] {
        for found in words.find_iter(text) {
            if stance != Stance::Denied || !MADE_AFTER_ALL.is_match(&text[found.end()..]) {
                // "I did not change a.md's title" is not about the file itself.
                let is_meant =
                    |at: &usize| found.range().contains(at) && !text[at + MASK.len_utf8()..].starts_with("'s");
                stances.iter_mut().filter(|(at, _)| is_meant(at)).for_each(|(_, own)| *own = stance);
            }
        }
    }
    stances.into_iter().map(|(_, stance)| stance).collect()
}

/// Whether an answer denies `name`, spelled just so. This finds a name that its shape would not, such as `My Report.md` unquoted.
pub(super) fn denies(answer: &str, name: &str) -> bool {
    let masked = answer.replace(['`', '*', '"', MASK], "").replace(name, &MASK.to_string());
    // In a.md.bak, the name is only the start of another.
    let masked = LONGER.replace_all(&masked, "");
    stances(&masked).last().is_some_and(|stance| *stance >= Stance::Denied)
}

/// Whether an answer says that no file was made.
pub(super) fn denies_all(answer: &str) -> bool {
    NOTHING_MADE.is_match(answer) && !MADE_AFTER_ALL.is_match(answer)
}

fn pattern(text: &str) -> Regex {
    let whole = PARTS.iter().fold(text.to_owned(), |text, (part, meaning)| text.replace(part, meaning));
    super::pattern(&format!("(?imx){whole}"))
}
