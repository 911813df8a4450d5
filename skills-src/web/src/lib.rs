//! The bundled `web` skill.

use std::num::NonZeroUsize;

use dom_query::Document;
use skillcell_sdk::{Result, http, tool};
use skillcell_text::declared;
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
    /// The page's encoding, such as `gbk`, if it is not UTF-8 and the page declares none, or a wrong one.
    encoding: Option<String>,
) -> Result<String> {
    let named = skillcell_text::from_argument(encoding.as_deref())?;
    let accepted = "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5";
    let response = http::get(url.trim()).header("accept", accepted).send()?.error_for_status()?;
    let content_type = response.header("content-type").unwrap_or_default().to_ascii_lowercase();
    let body = &response.body[..];
    let named = named.or_else(|| declared::in_content_type(&content_type)).or_else(|| {
        match content_type.contains("html") || content_type.is_empty() {
            true => declared::in_html(body),
            false => declared::in_xml(body),
        }
    });
    if skillcell_text::is_binary(body, named) || body.starts_with(b"%PDF-") {
        return Err(format!("{} is not text: it is {} bytes of {content_type}", response.url, body.len()).into());
    }
    let text = skillcell_text::decode(body, named).map_err(|error| format!("{}: {error}", response.url))?;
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
