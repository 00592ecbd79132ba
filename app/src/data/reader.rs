//! Calls the reader module, which is downloaded the first time that a file needs it.

use js_sys::{Array, Uint8Array};
use servescope_results::Table;
use servescope_results::formats::codec;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = callReader)]
    async fn call_reader(function: &str, file: &Uint8Array) -> Result<JsValue, JsValue>;
}

/// `function` is one that `reader/src/main.rs` exports. Returns the table and any warnings.
pub async fn convert(function: &str, file: &Uint8Array) -> Result<(Table, Vec<String>), String> {
    let converted = call_reader(function, file).await.map_err(|error| {
        error.as_string().unwrap_or_else(|| {
            let cause = error.unchecked_into::<js_sys::Error>().message();
            format!("the dashboard's reader did not run ({cause}). Reload the page to try again")
        })
    })?;
    let parts: Array = converted.unchecked_into();
    let table = codec::decode(Uint8Array::new(&parts.get(0)).to_vec())
        .map_err(|error| error.to_string())?;
    Ok((table, parts.iter().filter_map(|part| part.as_string()).collect()))
}
