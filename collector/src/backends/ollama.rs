//! Ollama. It cuts a prompt that is too long instead of refusing it, so its context must be known.

use serde_json::Value;
use servescope_results::model::settings::{Setting, json_text};
use servescope_results::{Field, Record};

use super::common::{Backend, LoadedModels};

pub const BACKEND: Backend = Backend {
    key: "ollama",
    name: "Ollama",
    signature: Some("/version"),
    detail_routes: &["/api/version"],
    loaded_models: Some(LoadedModels { route: "/api/ps", settings: settings_of }),
    takes_ignore_eos: false,
    ..Backend::USUAL
};

const SETTINGS: [Setting; 2] = [
    Setting::new(Field::MaxSeqLen, "/context_length"),
    Setting::new(Field::WeightQuantization, "/details/quantization_level"),
];

/// A model that was asked for without a tag is listed as `name:latest`.
fn settings_of(model: &str, loaded: &Value) -> Record {
    let tagged = if model.contains(':') { model.to_owned() } else { format!("{model}:latest") };
    let is_ours =
        |entry: &&Value| entry["name"].as_str().is_some_and(|n| n.eq_ignore_ascii_case(&tagged));
    let entry = loaded["models"].as_array().into_iter().flatten().find(is_ours);
    Setting::read_all(&SETTINGS, |pointer| {
        entry?.pointer(pointer).map(json_text).filter(|text| text != "unknown")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn of_several_loaded_models_ours_is_read() {
        let loaded = json!({ "models": [
            { "name": "big:8b", "context_length": 8192, "details": { "quantization_level": "Q4_K_M" } },
            { "name": "big:latest", "context_length": 512, "details": { "quantization_level": "unknown" } },
        ] });
        let context = |tokens: i64| Record::default().with(Field::MaxSeqLen, tokens);
        assert_eq!(settings_of("big", &loaded), context(512));
        assert_eq!(
            settings_of("big:8b", &loaded),
            context(8192).with(Field::WeightQuantization, "Q4_K_M")
        );
        assert_eq!(settings_of("other", &loaded), Record::default());
    }
}
