//! OpenAI's embeddings: a list of texts goes in, and a vector for each comes back.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::chunk::{Filled, Usage};
use super::whole::WholeReply;
use super::{Endpoint, Message};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "embeddings",
    request_type: "embeddings",
    route: "/embeddings",
    sends_whole_messages: false,
    adds_query: false,
    headers: None,
    own_fields: &["input"],
    body: |shape, inputs, _| {
        let mut body = shape.with_model();
        body.insert("input".to_owned(), inputs.iter().map(Message::text).collect());
        body
    },
    setting: |_, _| None,
    stream: None,
    read_whole,
};

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(default, borrow)]
    data: Vec<Vector<'a>>,
    usage: Option<Usage>,
    #[serde(default)]
    error: Filled,
}

/// Its numbers stay text, because reading them would cost more than all else in a request.
#[derive(Deserialize)]
struct Vector<'a> {
    #[serde(borrow)]
    embedding: Option<&'a RawValue>,
}

impl Vector<'_> {
    /// A model that overflows gives NaN, which servers write as null.
    fn is_usable(&self) -> bool {
        match self.embedding.map(|raw| raw.get().as_bytes()) {
            Some([b'"', base64 @ .., b'"']) => !base64.is_empty(),
            Some([b'[', numbers @ .., b']']) => {
                !numbers.trim_ascii().is_empty() && memchr::memchr(b'n', numbers).is_none()
            }
            _ => false,
        }
    }
}

fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    let Reply { data, usage, error } = serde_json::from_slice(body)?;
    Ok(WholeReply {
        has_failed: error.is_filled(),
        usage,
        results: data.iter().filter(|vector| vector.is_usable()).count(),
        text: String::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_vector_of_numbers_is_a_result() {
        for (vector, results) in
            [("[0.5, -1e-3]", 1), (r#""null""#, 1), ("[0.5, null]", 0), ("[]", 0), ("null", 0)]
        {
            let body = format!(r#"{{"data": [{{"embedding": {vector}}}]}}"#);
            assert_eq!(read_whole(body.as_bytes()).unwrap().results, results, "{vector}");
        }
    }
}
