//! Reranking, as Jina and Cohere shaped it: a query and documents go in, and a score for each comes
//! back.

use serde::Deserialize;

use super::chunk::{Filled, Usage};
use super::settings::QUERY;
use super::whole::WholeReply;
use super::{Endpoint, Message};

/// It is sent unless a file has its own. The documents are new each time, so no pair is cached.
const USUAL_QUERY: &str = "which of these is about the city";

pub const ENDPOINT: Endpoint = Endpoint {
    name: "rerank",
    request_type: "rerank",
    route: "/rerank",
    sends_whole_messages: false,
    adds_query: true,
    headers: None,
    // Every document's score must come back, to show that it was scored.
    own_fields: &["documents", "top_n"],
    body: |shape, documents, _| {
        let mut body = shape.with_model();
        body.insert(QUERY.to_owned(), USUAL_QUERY.into());
        body.insert("documents".to_owned(), documents.iter().map(Message::text).collect());
        body
    },
    setting: |name, value| (name == QUERY).then(|| (name, value.clone())),
    stream: None,
    read_whole,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    #[serde(alias = "data")]
    results: Vec<Score>,
    usage: Option<Usage>,
    error: Filled,
}

#[derive(Deserialize)]
struct Score {
    relevance_score: Option<f64>,
    /// SGLang's name for it.
    score: Option<f64>,
    meta_info: Option<Usage>,
}

fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    // SGLang sends the bare list, and counts each document's tokens beside its score.
    let Reply { results, usage, error } = if body.trim_ascii_start().starts_with(b"[") {
        Reply { results: serde_json::from_slice(body)?, ..Reply::default() }
    } else {
        serde_json::from_slice(body)?
    };
    let of_each = || {
        let add =
            |sum: u32, score: &Score| sum.checked_add(score.meta_info.as_ref()?.prompt_tokens?);
        Some(Usage::new(results.iter().try_fold(0, add), None, None))
    };
    let usage = usage.or_else(of_each);
    Ok(WholeReply {
        has_failed: error.is_filled(),
        usage,
        results: results.iter().filter(|it| it.relevance_score.or(it.score).is_some()).count(),
        text: String::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_is_a_score() {
        let body = br#"[{"relevance_score": 0.5}, {"score": -2}, {"relevance_score": null}]"#;
        assert_eq!(read_whole(body).unwrap().results, 2);
    }
}
