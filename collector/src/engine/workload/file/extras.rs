//! What a file's request has besides its text: its own settings, and its images.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::rows::{Row, is_empty};
use crate::engine::workload::images::data_url;
use crate::protocol::{Endpoint, RequestSettings};

const IMAGES: [&str; 4] = ["image", "images", "image_url", "image_path"];
/// Nothing but a picture is read, so a file of prompts cannot have any other file sent.
const MEDIA_TYPES: [(&str, &str); 5] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("webp", "image/webp"),
    ("gif", "image/gif"),
];

/// In a table, a number or a list is the text of a cell.
pub fn typed(value: &Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone())
}

/// The row's settings that the endpoint can take. The others stay unused, and are warned of.
pub fn settings(row: &Row, endpoint: Endpoint) -> Vec<(&'static str, Value)> {
    let read = |name| {
        let takes_text = ["stop", "query"].contains(&name);
        row.read(name, |written| {
            let value = Some(typed(written)).filter(|value| !takes_text || value.is_array());
            let value =
                Some(value.unwrap_or_else(|| written.clone())).filter(|it| !is_empty(it))?;
            (endpoint.setting)(name, &value).map(|_| (name, value))
        })
    };
    RequestSettings::names().filter_map(read).collect()
}

/// The row's images as addresses. A path is taken from `folder`, and its file is read now.
pub fn images(row: &Row, folder: &Path) -> Result<Vec<String>> {
    let Some((name, written)) = row.get(&IMAGES) else { return Ok(Vec::new()) };
    let address = |image: &Value| match image.as_str() {
        Some(url) if ["data:", "http://", "https://"].iter().any(|it| url.starts_with(it)) => {
            Ok(url.to_owned())
        }
        Some(path) => read(&folder.join(path)),
        None => bail!("it is neither a picture's path nor its address"),
    };
    let addresses = match typed(written) {
        Value::Array(images) => images.iter().map(address).collect(),
        image => address(&image).map(|address| vec![address]),
    };
    addresses.with_context(|| format!("{name:?} is not used"))
}

fn read(path: &Path) -> Result<String> {
    let extension = path.extension().unwrap_or_default();
    let known = MEDIA_TYPES.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name));
    let name = format!("{:.200}", path.display().to_string());
    let (_, media_type) =
        known.with_context(|| format!("{name} is no .png, .jpg, .webp or .gif file"))?;
    let file = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    Ok(data_url(media_type, &file))
}
