//! The encoding that a header or a document says that it has. A name that is no encoding's counts as none.

use encoding_rs::Encoding;

/// How far into a page its `<meta>` is looked for.
const HEAD_BYTES: usize = 64 * 1024;

/// The `charset` of a `Content-Type` header.
pub fn in_content_type(header: &str) -> Option<&'static Encoding> {
    value_of("charset", &header.to_ascii_lowercase())
}

/// The `encoding` of an XML declaration.
pub fn in_xml(document: &[u8]) -> Option<&'static Encoding> {
    let declaration = document.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    value_of("encoding", str::from_utf8(declaration).ok()?).map(Encoding::output_encoding)
}

/// The `charset` of a page's first `<meta>` that has one, or else what its XML declaration says.
pub fn in_html(page: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&page[..page.len().min(HEAD_BYTES)]).to_ascii_lowercase();
    let mut rest = head.as_str();
    while let Some((_, tag)) = rest.split_once('<') {
        let end = match tag {
            _ if tag.starts_with("!--") => "-->",
            _ if tag.starts_with("script") => "</script",
            _ => ">",
        };
        let (inside, after) = tag.split_once(end).unwrap_or((tag, ""));
        // The `content` of any other `<meta>` is prose, which may mention a charset.
        let declares = inside.starts_with("meta") && (inside.contains("http-equiv") || !inside.contains("content"));
        if let Some(encoding) = value_of("charset", inside).filter(|_| declares) {
            return Some(encoding.output_encoding());
        }
        rest = after;
    }
    in_xml(page)
}

fn value_of(key: &str, text: &str) -> Option<&'static Encoding> {
    let value = text.split_once(key)?.1.trim_start().strip_prefix('=')?.trim_start().trim_start_matches(['"', '\'']);
    let label = value.split(|c: char| c.is_whitespace() || "\"';,/?".contains(c)).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_declaration_counts() {
        for (page, name) in [
            ("<META CHARSET = 'Shift_JIS'/>", Some("Shift_JIS")),
            ("<meta content=\"text/html; charset=gb2312\" http-equiv=Content-Type>", Some("GBK")),
            ("<!-- <meta charset=gbk> --><script>'<meta charset=gbk>'</script><meta charset=big5>", Some("Big5")),
            ("<meta name=description content='use charset=gbk'><p>charset=gbk", None),
            ("<meta charset=utf-16>", Some("UTF-8")),
            ("<?xml version='1.0' encoding='ISO-8859-1'?><html/>", Some("windows-1252")),
        ] {
            assert_eq!(in_html(page.as_bytes()).map(Encoding::name), name, "{page}");
        }
    }
}
