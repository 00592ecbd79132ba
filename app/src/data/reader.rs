//! Calls the reader module, which is downloaded the first time that a file needs it.

use js_sys::{Array, Uint8Array};
use servescope_results::Table;
use servescope_results::formats::codec;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen]
extern "C" {
    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = callReader)]
    async fn call_reader(function: &str, file: &Uint8Array) -> Result<JsValue, JsValue>;
}

/// `function` is one that `reader/src/main.rs` exports. Returns the table, the same as an Arrow
/// file, and any warnings.
pub async fn convert(
    function: &str,
    file: &Uint8Array,
) -> Result<(Table, Blob, Vec<String>), String> {
    let converted = call_reader(function, file).await.map_err(|error| {
        error.as_string().unwrap_or_else(|| {
            let cause = error.unchecked_into::<js_sys::Error>().message();
            format!("the dashboard's reader did not run ({cause}). Reload the page to try again")
        })
    })?;
    let parts: Array = converted.unchecked_into();
    let bytes = Uint8Array::new(&parts.get(0));
    let table = codec::decode(bytes.to_vec()).map_err(|error| error.to_string())?;
    Ok((
        table,
        crate::browser::blob(&bytes),
        parts.iter().filter_map(|part| part.as_string()).collect(),
    ))
}
