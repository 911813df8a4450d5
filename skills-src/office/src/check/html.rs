//! Checks HTML. A browser opens any text, so this asks only that there is markup and that it is not cut short.

use skillcell_sdk::Result;

use crate::counted;

/// Elements whose content is not markup, and runs to their end tag.
const RAW: [&str; 4] = ["script", "style", "textarea", "title"];

pub fn check(text: &str) -> Result<String> {
    if text.trim_start().starts_with("```") {
        return Err("it starts with a Markdown code fence".into());
    }
    let (text, mut elements) = (text.to_ascii_lowercase(), 0);
    let cut = |inside: &str| format!("it is cut short: it ends inside {inside}");
    let mut rest = text.as_str();
    while let Some((_, tag)) = rest.split_once('<') {
        rest = tag;
        if tag.starts_with("!--") {
            rest = tag.split_once("-->").ok_or_else(|| cut("a comment"))?.1;
        } else if tag.strip_prefix('/').unwrap_or(tag).starts_with(|c: char| c.is_ascii_alphabetic()) {
            let end = tag_end(tag).ok_or_else(|| cut("a tag"))?;
            let name = tag[..end].split(|c: char| c.is_ascii_whitespace() || c == '/').next().unwrap_or_default();
            elements += usize::from(!name.is_empty());
            rest = &tag[end..];
            if RAW.contains(&name) && !tag[..end].ends_with('/') {
                rest = &rest[rest.find(&format!("</{name}")).ok_or_else(|| cut(&format!("<{name}>")))?..];
            }
        }
    }
    if elements == 0 {
        return Err("it is plain text, with no tags".into());
    }
    Ok(counted(elements, "element"))
}

/// Where the closing `>` is. A quoted value may hold one too.
fn tag_end(tag: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += tag[at..].find(['>', '='])?;
        if tag[at..].starts_with('>') {
            return Some(at);
        }
        let value = tag[at + 1..].trim_start();
        let length = match value.chars().next()? {
            quote @ ('"' | '\'') => value[1..].find(quote)? + 2,
            _ => value.find(|c: char| c == '>' || c.is_ascii_whitespace())?,
        };
        at = tag.len() - value.len() + length;
    }
}
