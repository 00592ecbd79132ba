//! Fields that the user adds to every request's body.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::Endpoint;
use crate::redact::recorded;

/// With these changed, the row would no longer say what was measured.
const RESERVED: [(&str, &str); 6] = [
    ("model", "use --model"),
    ("messages", "use --prompts"),
    ("prompt", "use --prompts"),
    ("max_tokens", "use --osl"),
    ("max_completion_tokens", "use --osl"),
    ("stream", "use --no-stream"),
];

#[derive(Clone, Debug, Default)]
pub struct ExtraBody(Map<String, Value>);

impl ExtraBody {
    /// Each text is a JSON object. Errors never repeat it, as it may hold a key.
    pub fn parse(texts: &[String]) -> Result<Self> {
        let mut fields = Map::new();
        for text in texts {
            let advice = r#"--extra-body: write a JSON object, in quotes: '{"temperature": 0}'"#;
            let Value::Object(more) = serde_json::from_str(text).context(advice)? else {
                bail!(advice)
            };
            fields.extend(more);
        }
        if let Some((name, remedy)) = RESERVED.iter().find(|(name, _)| fields.contains_key(*name)) {
            bail!("--extra-body cannot set {name}: {remedy}");
        }
        ensure!(
            fields.get("n").is_none_or(|choices| choices == 1),
            "--extra-body cannot set n: ITL has no meaning for several answers in one stream"
        );
        Ok(Self(fields))
    }

    /// Refuses the fields that hold this endpoint's prompt or length.
    pub fn check_for(&self, endpoint: &Endpoint) -> Result<()> {
        match endpoint.own_fields.iter().find(|name| self.0.contains_key(**name)) {
            Some(name) => bail!(
                "--extra-body cannot set {name} with --endpoint {}: the row would not say what was \
                 measured. Remove it",
                endpoint.name
            ),
            None => Ok(()),
        }
    }

    /// Objects merge, and a null removes a field.
    pub fn apply(&self, body: &mut Map<String, Value>) {
        merge(body, &self.0);
    }

    /// Whether answers may end before the length asked for.
    pub fn may_shorten(&self) -> bool {
        self.0.get("ignore_eos").is_some_and(|ignores| ignores != true)
            || self.0.contains_key("stop")
    }

    /// The `extra_body` column.
    pub fn presentable(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.split().0.to_string())
    }

    pub fn secrets(&self) -> Vec<String> {
        self.split().1
    }

    fn split(&self) -> (Value, Vec<String>) {
        recorded::extra_body(Value::Object(self.0.clone()))
    }
}

fn merge(body: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (name, value) in extra {
        match (body.get_mut(name), value) {
            (_, Value::Null) => drop(body.remove(name)),
            (Some(Value::Object(inner)), Value::Object(extra)) => merge(inner, extra),
            _ => drop(body.insert(name.clone(), value.clone())),
        }
    }
}
