//! Turns pages until there are enough items, and says where to go on.

use skillcell_connector::{By, CURSOR, DEFAULT_LIMIT, MAX_LIMIT, PAGE_SIZE, Paging, Place, Tool};
use skillcell_sdk::Result;
use skillcell_sdk::serde_json::{Value, json};
use url::Url;

use crate::pick::{self, find};
use crate::send::Reply;
use crate::{Arguments, Call, items};

/// A service can send empty pages without end.
const MAX_PAGES: usize = 25;

impl Call {
    pub(crate) fn pages(&self, first: &Tool, paging: &Paging, arguments: &Arguments) -> Result<Value> {
        let limit = arguments.get("limit").map_or(Some(DEFAULT_LIMIT), Value::as_u64);
        let limit = limit
            .filter(|limit| (1..=MAX_LIMIT).contains(limit))
            .ok_or(format!("`limit` must be from 1 to {MAX_LIMIT}"))?;
        let sizes = paging.min_size.unwrap_or(1)..=paging.max_size.unwrap_or(100);
        let mut place = match arguments.get(CURSOR).and_then(Value::as_str).filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => Place::parse(cursor)
                .filter(|place| sizes.contains(&place.size))
                .ok_or("`cursor` must be that of this tool's last result")?,
            None => Place { skip: 0, size: limit.clamp(*sizes.start(), *sizes.end()), cursor: String::new() },
        };
        let (later, mut found) = (first.later(), Vec::new());
        for _ in 0..MAX_PAGES {
            let tool = later.as_ref().filter(|_| !place.cursor.is_empty()).unwrap_or(first);
            let mut arguments = arguments.clone();
            arguments.insert(PAGE_SIZE.to_owned(), place.size.into());
            arguments.remove(CURSOR);
            let cursor = place
                .count(paging)
                .map(Value::from)
                .or((!place.cursor.is_empty()).then(|| place.cursor.clone().into()));
            arguments.extend(cursor.map(|cursor| (CURSOR.to_owned(), cursor)));

            let reply = self.send(tool, &arguments)?;
            let (page, room) = (items(tool, &reply.json), limit as usize - found.len());
            found.extend(page.iter().skip(place.skip).take(room).map(|item| pick::listed(item, tool)));
            if page.len() > place.skip.saturating_add(room) {
                place.skip += room;
                break;
            }
            let Some(cursor) = next(tool, &place, &reply, &page).filter(|cursor| *cursor != place.cursor) else {
                return Ok(json!({"items": found, "more": false}));
            };
            place = Place { skip: 0, cursor, ..place };
            if found.len() as u64 == limit {
                break;
            }
        }
        Ok(json!({"items": found, "more": true, CURSOR: place.to_string()}))
    }
}

/// The service's cursor for the page after this one, if there is one.
fn next(tool: &Tool, place: &Place, reply: &Reply, page: &[Value]) -> Option<String> {
    let paging = tool.paging.as_ref()?;
    let is_set = |path: &String| find(&reply.json, path).is_some_and(|value| value != false && value != 0);
    let said = paging.more.as_ref().map(is_set).or(paging.done.as_ref().map(|path| !is_set(path)));
    let text = |value: &Value| pick::texts(&find(value, paging.next.as_ref()?)?).pop();
    // Only the cursor is taken from a URL, so a reply cannot send the next request elsewhere.
    let in_url = |url: &str| {
        let url = Url::parse(&reply.response.url).ok()?.join(url).ok()?;
        url.query_pairs().find(|(key, _)| Some(&**key) == paging.param.as_deref()).map(|(_, value)| value.into_owned())
    };
    // Where the size is the service's own, only an empty page tells the end.
    let is_sized = tool.names(PAGE_SIZE);
    let may_go_on = !page.is_empty() && said.unwrap_or(!is_sized || page.len() as u64 >= place.size);
    match paging.by {
        _ if said == Some(false) => None,
        By::Cursor if paging.param.is_some() => in_url(&text(&reply.json)?),
        By::Cursor => text(&reply.json),
        By::Link => in_url(next_link(reply)?),
        _ if !may_go_on => None,
        By::Last => text(page.last()?),
        By::Page => Some(place.count(paging)?.checked_add(1)?.to_string()),
        By::Offset => Some(place.count(paging)?.checked_add(page.len() as u64)?.to_string()),
    }
}

/// A URL can hold a comma, so links are told apart by their angle brackets.
fn next_link(reply: &Reply) -> Option<&str> {
    let headers = reply.response.headers.iter().filter(|(name, _)| name == "link");
    let mut links = headers.flat_map(|(_, value)| value.split('<')).filter_map(|link| link.split_once('>'));
    links
        .find(|(_, parameters)| parameters.replace(['"', ' '], "").split([';', ',']).any(|one| one == "rel=next"))
        .map(|(url, _)| url)
}
