//! URLs and requests.

use std::time::Duration;

use boa_engine::{JsResult, JsValue};
use serde_json::json;
use skillcell_sdk::http;
use url::{Url, form_urlencoded, quirks};

use super::Function;
use super::call::{Call, failure, string};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("parseUrl", parse_url),
    ("changeUrl", change_url),
    ("parseQuery", parse_query),
    ("formatQuery", format_query),
    ("request", request),
];

fn parse_url(call: &mut Call) -> JsResult<JsValue> {
    let text = call.text(0)?;
    let parsed = if call.value(1).is_undefined() {
        Url::parse(&text)
    } else {
        Url::parse(&call.text(1)?).and_then(|base| base.join(&text))
    };
    parsed.map_or(Ok(JsValue::undefined()), |url| describe(&url, call))
}

fn change_url(call: &mut Call) -> JsResult<JsValue> {
    let (mut url, value) = (Url::parse(&call.text(0)?).map_err(failure)?, call.text(2)?);
    // By the URL standard, a setter ignores a value that it cannot use.
    match call.text(1)?.as_str() {
        "protocol" => quirks::set_protocol(&mut url, &value).unwrap_or(()),
        "username" => quirks::set_username(&mut url, &value).unwrap_or(()),
        "password" => quirks::set_password(&mut url, &value).unwrap_or(()),
        "host" => quirks::set_host(&mut url, &value).unwrap_or(()),
        "hostname" => quirks::set_hostname(&mut url, &value).unwrap_or(()),
        "port" => quirks::set_port(&mut url, &value).unwrap_or(()),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        other => return Err(failure(format!("a URL has no {other}"))),
    }
    describe(&url, call)
}

fn describe(url: &Url, call: &mut Call) -> JsResult<JsValue> {
    call.new_data(&json!({
        "href": quirks::href(url),
        "origin": quirks::origin(url),
        "protocol": quirks::protocol(url),
        "username": quirks::username(url),
        "password": quirks::password(url),
        "host": quirks::host(url),
        "hostname": quirks::hostname(url),
        "port": quirks::port(url),
        "pathname": quirks::pathname(url),
        "search": quirks::search(url),
        "hash": quirks::hash(url),
    }))
}

fn parse_query(call: &mut Call) -> JsResult<JsValue> {
    let query = call.bytes(0)?;
    call.new_data(&json!(form_urlencoded::parse(&query).collect::<Vec<_>>()))
}

fn format_query(call: &mut Call) -> JsResult<JsValue> {
    let pairs: Vec<(String, String)> = call.data(0)?;
    Ok(string(&form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()))
}

fn request(call: &mut Call) -> JsResult<JsValue> {
    let mut request = http::request(&call.text(0)?, &call.text(1)?).follow_redirects(false).body(call.bytes(3)?);
    for (name, value) in call.data::<Vec<(String, String)>>(2)? {
        request = request.header(&name, &value);
    }
    if let Some(millis) = call.number(4) {
        request = request.timeout(Duration::from_millis(millis as u64));
    }
    let response = request.send().map_err(failure)?;
    let (headers, body) = (call.new_data(&json!(response.headers))?, call.new_buffer(&response.body)?);
    Ok(call.new_array([response.status.into(), headers, body]))
}
