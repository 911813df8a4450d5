//! Time zones, and the tables that `Intl` is made from.

use boa_engine::{JsResult, JsValue};
use include_dir::{Dir, include_dir};
use jiff::tz::TimeZone;

use super::Function;
use super::call::{Call, failure, string};
use crate::zone;

static TABLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/locales/tables");

pub const FUNCTIONS: &[(&str, Function)] =
    &[("setLocalZone", set_local_zone), ("zoneName", zone_name), ("zoneOffset", zone_offset), ("localeTable", table)];

fn set_local_zone(call: &mut Call) -> JsResult<JsValue> {
    zone::set_local(call.text(0)?);
    Ok(JsValue::undefined())
}

/// The zone that the first argument names, or the local one.
fn named_zone(call: &mut Call) -> JsResult<Option<TimeZone>> {
    Ok(if call.value(0).is_undefined() { Some(zone::local()) } else { TimeZone::get(&call.text(0)?).ok() })
}

fn zone_name(call: &mut Call) -> JsResult<JsValue> {
    Ok(named_zone(call)?.and_then(|zone| zone.iana_name().map(string)).unwrap_or_default())
}

fn zone_offset(call: &mut Call) -> JsResult<JsValue> {
    let zone = named_zone(call)?.ok_or_else(|| failure("no such time zone"))?;
    let seconds = (call.number(1).unwrap_or(0.0) / 1e3).floor() as i64;
    Ok((f64::from(zone::offset(&zone, seconds)) * 1e3).into())
}

fn table(call: &mut Call) -> JsResult<JsValue> {
    let Some(file) = TABLES.get_file(format!("{}.json", call.text(0)?)) else { return Ok(JsValue::undefined()) };
    call.new_data(&serde_json::from_slice(file.contents()).map_err(failure)?)
}
