//! The figures of requests that embed or rerank, and so generate nothing.

use super::{RequestRecord, TOKENS_AS_ASKED, TOKENS_FROM_USAGE, Window};
use crate::model::schema::Field;
use crate::model::table::{Record, Value};

const OF_OUTPUT: [Field; 5] = [
    Field::OutputThroughput,
    Field::OutputTokensMean,
    Field::OutputTokensP99,
    Field::AskedOutputMean,
    Field::Short,
];

/// Clears the columns about output, and credits each request's inputs when its reply arrives.
pub(super) fn restate(row: &mut Record, requests: &[RequestRecord], window: Window) {
    OF_OUTPUT.into_iter().for_each(|field| row.set(field, Value::Null));
    if row.number(Field::Successes) == Some(0.0) || window.seconds() == 0.0 {
        return;
    }
    let served = || requests.iter().filter(|r| r.succeeded() && window.contains(r.ended));
    let inputs: f64 = served().map(|request| f64::from(request.inputs)).sum();
    let tokens: Option<f64> =
        served().map(|r| r.prompt_tokens.or(r.requested_prompt_tokens).map(f64::from)).sum();
    let are_counted = served().all(|request| request.prompt_tokens.is_some());
    row.set(Field::InputRate, inputs / window.seconds());
    row.set(Field::TotalThroughput, tokens.map(|tokens| tokens / window.seconds()));
    row.set(
        Field::TokenSource,
        tokens.map(|_| if are_counted { TOKENS_FROM_USAGE } else { TOKENS_AS_ASKED }),
    );
}
