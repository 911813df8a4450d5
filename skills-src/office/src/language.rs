//! Picks a document's East Asian language. Han characters have other shapes and fonts in each.

#[derive(Clone, Copy)]
pub struct Language {
    /// Such as `zh-CN`.
    pub tag: &'static str,
    /// One that Office has for that language.
    pub font: &'static str,
}

/// Frequent characters that the two ways of writing Chinese do not share.
const SIMPLIFIED: &str = "这个们来为国说时会对发学经过还进现开关与体业务报数据产长门间题实应点从将无电网项";
const TRADITIONAL: &str = "這個們來為國說時會對發學經過還進現開關與體業務報數據產長門間題實應點從將無電網項";

impl Language {
    /// Simplified Chinese, unless the text shows otherwise.
    pub fn of(text: &str) -> Self {
        let count = |is_counted: &dyn Fn(char) -> bool| text.chars().filter(|&c| is_counted(c)).count();
        let han = count(&is_han);
        let kana = count(&|c| matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヺ'));
        let (tag, font) = if count(&is_hangul) > han + kana {
            ("ko-KR", "Malgun Gothic")
        } else if kana * 5 > han {
            ("ja-JP", "Yu Gothic")
        } else if count(&|c| is_han(c) && TRADITIONAL.contains(c)) > count(&|c| is_han(c) && SIMPLIFIED.contains(c)) {
            ("zh-TW", "Microsoft JhengHei")
        } else {
            ("zh-CN", "Microsoft YaHei")
        };
        Self { tag, font }
    }
}

pub fn is_east_asian(character: char) -> bool {
    is_unspaced(character) || is_hangul(character)
}

/// Chinese and Japanese, with their punctuation: no spaces part their words.
pub fn is_unspaced(character: char) -> bool {
    is_han(character) || matches!(character, '\u{3000}'..='\u{312f}' | '\u{ff00}'..='\u{ff9f}')
}

fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

fn is_hangul(character: char) -> bool {
    matches!(character, '\u{ac00}'..='\u{d7a3}')
}
