//! vLLM tells its parallelism only in a completion: `vllm-0.35.0-tp8-dp2-ep-1a2b3c4d`.

use servescope_results::model::settings::Setting;
use servescope_results::{Field, Record};

use super::identify::PROBE_TIMEOUT;
use crate::engine::load::Traffic;
use crate::net::Client;
use crate::protocol::Message;

const DEGREES: [Setting; 3] =
    [Setting::new(Field::Tp, "tp"), Setting::new(Field::Pp, "pp"), Setting::new(Field::Dp, "dp")];

/// Costs one token. `known` may hold a PCP from the launch command, which vLLM does not tell.
pub async fn parallelism(traffic: &Traffic, known: &Record) -> Record {
    let request = traffic.request(&[Message::new(Message::USER, "Hello".to_owned())], 1);
    let reply = Client::new(traffic.target.clone()).fetch(&request, PROBE_TIMEOUT).await;
    let text =
        reply.map(|(_, body)| String::from_utf8_lossy(&body).into_owned()).unwrap_or_default();
    let fingerprint = |line: &str| {
        let event: serde_json::Value = serde_json::from_str(line.strip_prefix("data:")?).ok()?;
        Some(event["system_fingerprint"].as_str()?.strip_prefix("vllm-")?.to_owned())
    };
    let fingerprint = text.lines().find_map(fingerprint).unwrap_or_default();
    // A degree of 1 is left out, but so is every degree in one mode, so absence says nothing.
    let mut found = Setting::read_all(&DEGREES, |name| {
        fingerprint.split('-').find_map(|part| part.strip_prefix(name)).map(str::to_owned)
    });
    if fingerprint.split('-').any(|part| part == "ep") {
        // The experts are spread over all ranks of one pipeline stage.
        let degrees = [found.number(Field::Tp), found.number(Field::Dp), known.number(Field::Pcp)];
        let ranks = degrees.into_iter().flatten().reduce(|a, b| a * b);
        found.set(Field::Ep, ranks.map(|ranks| ranks as i64));
    }
    found
}
