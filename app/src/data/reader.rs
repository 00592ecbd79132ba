//! Calls the reader module, which is downloaded the first time that a file needs it.

use js_sys::Uint8Array;
use servescope_results::{Table, codec};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Defined in `index.html`.
    #[wasm_bindgen(catch, js_name = callReader)]
    async fn call_reader(function: &str, file: &Uint8Array) -> Result<JsValue, JsValue>;
}

/// `function` is one that `reader/src/main.rs` exports.
pub async fn convert(function: &str, file: &Uint8Array) -> Result<Table, String> {
    let converted = call_reader(function, file).await.map_err(|error| {
        error.as_string().unwrap_or_else(|| {
            let cause = error.unchecked_into::<js_sys::Error>().message();
            format!("the dashboard's reader did not run ({cause}). Reload the page to try again")
        })
    })?;
    codec::decode(Uint8Array::new(&converted).to_vec()).map_err(|error| error.to_string())
}
