//! The bundled `web` skill.

use std::num::NonZeroUsize;

use dom_query::Document;
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use skillcell_sdk::{Result, http, tool};
use url::Url;

skillcell_sdk::export!(fetch);

/// Fetches a web page as Markdown. Other text, such as JSON, comes back as it is.
#[tool]
fn fetch(
    /// An http or https URL.
    url: String,
    /// How many characters to skip, to read on in a long page.
    #[serde(default)]
    offset: usize,
    /// The most characters to return. The default is 50000.
    max_chars: Option<NonZeroUsize>,
) -> Result<String> {
    let accepted = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";
    let response = http::get(url.trim()).header("accept", accepted).send()?.error_for_status()?;
    let content_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let text = decode(&response.body, &content_type);
    if text.chars().take(4096).any(|c| c == '\0') || response.body.starts_with(b"%PDF-") {
        return Err(
            format!("{} is not text: it is {} bytes of {content_type}", response.url, response.body.len()).into()
        );
    }
    let is_html = content_type.contains("html") || (content_type.is_empty() && text.trim_start().starts_with('<'));
    let text = if is_html { markdown(&text, &Url::parse(&response.url)?) } else { text };

    let total = text.chars().count();
    let end = offset.saturating_add(max_chars.map_or(50_000, usize::from));
    if offset > total {
        return Err(format!("the page has only {total} characters").into());
    }
    let part: String = text.chars().take(end).skip(offset).collect();
    Ok(if end < total {
        format!("{part}\n\n[{total} characters in all; for more, fetch again with offset {end}]")
    } else {
        part
    })
}

/// By the byte-order mark, the header, the page's own `charset`, or else by whether it is valid UTF-8.
fn decode(body: &[u8], content_type: &str) -> String {
    let declared = |text: &str| {
        let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'', ' ']);
        Encoding::for_label(label.split(['"', '\'', ';', ' ', '>', '/']).next()?.as_bytes())
    };
    let start = String::from_utf8_lossy(&body[..body.len().min(2048)]).to_ascii_lowercase();
    let in_page =
        || declared(start.split("<meta").skip(1).find(|tag| tag.contains("charset="))?).map(Encoding::output_encoding);
    let guess = if std::str::from_utf8(body).is_ok() { UTF_8 } else { WINDOWS_1252 };
    declared(content_type).or_else(in_page).unwrap_or(guess).decode(body).0.into_owned()
}

fn markdown(html: &str, url: &Url) -> String {
    let page = Document::from(html);
    let base = page.base_uri().and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone());
    let title = page.select("head > title").text().trim().to_owned();
    page.select("head, script, style, noscript, template, svg, iframe, [hidden], img[src^='data:']").remove();
    for (selector, attribute) in [("a[href]", "href"), ("img[src]", "src")] {
        for element in page.select(selector).iter() {
            if let Some(target) = element.attr(attribute).and_then(|target| base.join(&target).ok()) {
                element.set_attr(attribute, target.as_str());
            }
        }
    }
    let body = page.md(None);
    if title.is_empty() || page.select("h1").exists() {
        body.trim().to_owned()
    } else {
        format!("# {title}\n\n{}", body.trim())
    }
}
