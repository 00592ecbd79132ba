//! What `/v1/models` tells: which model to measure, its checkpoint and its context.

use anyhow::{Result, bail};
use serde_json::Value;
use servescope_results::model::settings::other;
use servescope_results::{Field, Record};

use super::Notice;
use crate::backends;
use crate::engine::Events;
use crate::redact::recorded::model_name;

const MOST_MODELS_SHOWN: usize = 10;

pub struct Listing(Vec<Value>);

impl Listing {
    /// A reply that is no listing gives an empty one.
    pub fn parse(body: &[u8]) -> Self {
        let reply: Value = serde_json::from_slice(body).unwrap_or_default();
        Self(reply["data"].as_array().cloned().unwrap_or_default())
    }

    fn entry(&self, model: &str) -> Option<&Value> {
        self.0.iter().find(|entry| entry["id"] == model)
    }

    /// The `owned_by` of this model, or of the first one if this one is not listed.
    pub fn owner(&self, model: &str) -> Option<&str> {
        self.entry(model).or(self.0.first())?["owned_by"].as_str()
    }

    pub fn choose(&self, wanted: Option<String>, events: &Events) -> Result<String> {
        let served: Vec<&str> = self.0.iter().filter_map(|entry| entry["id"].as_str()).collect();
        match (wanted, served.as_slice()) {
            (Some(wanted), _) => {
                // Only a warning: gateways serve aliases that they don't list.
                if !served.is_empty() && !served.contains(&wanted.as_str()) {
                    let listed = served.iter().map(|&model| model.to_owned()).collect();
                    events.report(Notice::ModelNotListed { wanted: wanted.clone(), listed });
                }
                Ok(wanted)
            }
            (None, []) => bail!("the server lists no model. Check --url, or name one with --model"),
            (None, [first, others @ ..]) if others.is_empty() || self.has_only_aliases() => {
                Ok((*first).to_owned())
            }
            (None, several) => {
                let shown = several[..several.len().min(MOST_MODELS_SHOWN)].join(", ");
                bail!("the server has {} models. Choose one with --model: {shown}", several.len())
            }
        }
    }

    /// vLLM lists one checkpoint under each of its `--served-model-name`s.
    fn has_only_aliases(&self) -> bool {
        let root = &self.0[0]["root"];
        root.is_string() && self.0.iter().all(|e| e["root"] == *root && e["parent"].is_null())
    }

    pub fn columns(&self, model: &str) -> Record {
        let mut found = Record::default().with(Field::Model, model).with(Field::ModelId, model);
        let Some(mut entry) = self.entry(model) else { return found };
        // A LoRA adapter runs on its parent's checkpoint, within its parent's context.
        if let Some(parent) = entry["parent"].as_str() {
            other::add(&mut found, "lora_adapter", model);
            found.set(Field::ModelId, checkpoint_name(parent));
            entry = self.entry(parent).unwrap_or(&Value::Null);
        }
        if let Some(root) = entry["root"].as_str().filter(|&root| root != model) {
            found.set(Field::ModelId, checkpoint_name(root));
        }
        found.with(Field::MaxSeqLen, context(entry))
    }
}

fn context(entry: &Value) -> Option<i64> {
    let count = |pointer: &str| entry.pointer(pointer)?.as_i64().filter(|&count| count > 0);
    // LiteLLM gives a limit for each side. Where they are equal, both are the one context that
    // prompt and output share. Where they differ, it does not say whether they share one.
    let shared_limit = || {
        let input = count("/max_input_tokens")?;
        count("/max_output_tokens").is_none_or(|output| output == input).then_some(input)
    };
    // Every backend's spelling is tried, because a gateway may pass any backend's entry on.
    backends::ALL.iter().filter_map(|backend| backend.context).find_map(count).or_else(shared_limit)
}

/// The name of the checkpoint at `root`, which is a model on a hub or a folder on the server.
pub fn checkpoint_name(root: &str) -> String {
    // A model in Hugging Face's cache lies in `models--org--name/snapshots/<commit>`.
    let cached = root.split('/').find_map(|folder| folder.strip_prefix("models--"));
    cached.map_or_else(|| model_name(root), |name| name.replacen("--", "/", 1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listing(entries: Value) -> Listing {
        Listing::parse(json!({ "data": entries }).to_string().as_bytes())
    }

    fn texts<const N: usize>(columns: Record, fields: [Field; N]) -> [String; N] {
        fields.map(|field| columns.get(field).to_string())
    }

    #[test]
    fn an_alias_and_an_adapter_name_their_checkpoint_but_not_its_folder() {
        let cache = "/home/ann/.cache/huggingface/hub/models--org--big-fp8/snapshots/12fd25f7";
        let models = listing(json!([
            { "id": "big", "root": cache, "parent": null, "max_model_len": 4096 },
            { "id": "sql", "root": "/home/ann/adapters/sql", "parent": "big" },
            { "id": "local", "root": "/home/ann/models/small-awq/" },
        ]));
        let fields = [Field::ModelId, Field::MaxSeqLen, Field::OtherSettings];
        assert_eq!(texts(models.columns("big"), fields), ["org/big-fp8", "4096", ""]);
        assert_eq!(
            texts(models.columns("sql"), fields),
            ["org/big-fp8", "4096", "lora_adapter=sql"]
        );
        assert_eq!(texts(models.columns("local"), fields), ["small-awq", "", ""]);
        assert!(
            models
                .choose(None, &Events::ignored())
                .unwrap_err()
                .to_string()
                .contains("has 3 models")
        );
    }

    #[test]
    fn two_names_of_one_checkpoint_need_no_choice() {
        let models =
            listing(json!([{ "id": "a", "root": "org/m" }, { "id": "b", "root": "org/m" }]));
        assert_eq!(models.choose(None, &Events::ignored()).unwrap(), "a");
    }

    #[test]
    fn a_gateways_limits_are_a_context_only_where_they_are_one_limit() {
        let limits = |input: i64, output: Option<i64>| {
            context(&json!({ "max_input_tokens": input, "max_output_tokens": output }))
        };
        assert_eq!([limits(2048, Some(2048)), limits(2048, None)], [Some(2048); 2]);
        assert_eq!(limits(272_000, Some(128_000)), None);
    }
}
