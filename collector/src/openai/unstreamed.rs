//! Gives a time to the tokens that a server counted in its usage and never streamed.
//!
//! They are of two kinds. Hidden tokens come before the first chunk, as reasoning does at providers
//! that keep it to themselves. Silent tokens come after the last one, as they do when `ignore_eos`
//! makes a model go on past the end of its turn.

use std::time::Duration;

use servescope_results::measure::{MOST_TOKENS_IN_A_CHUNK, RequestRecord};

use super::chunk::TextSize;

/// English averages four bytes a token. Text with fewer than this cannot hold all that were counted.
const LEAST_BYTES_PER_TOKEN: f64 = 3.0;
/// Chunks that average more than this probably hold several tokens each.
const MOST_BYTES_IN_ONE_TOKEN: f64 = 8.0;
/// Without the server's word for it, fewer missing tokens than this share are not taken for hidden.
const LEAST_UNSTATED_SHARE: f64 = 0.25;
/// Hidden tokens may have been generated this much faster than the rest, in a smaller batch.
const PACE_MARGIN: f64 = 1.5;

/// What a stream has shown besides the times of its chunks.
#[derive(Default)]
pub struct Evidence {
    pub text: TextSize,
    pub has_streamed_reasoning: bool,
    /// As the server's usage states them.
    pub reasoning_tokens: u32,
    /// The count in the last chunk that held tokens, or 0 if usage comes only at the end.
    pub running_tokens: u32,
    /// Chunks with neither text nor a count. Each may be a token, or only keep the connection alive.
    pub empty_chunks: u32,
    pub first_empty_chunk: Option<Duration>,
    /// When the finish reason arrived.
    pub finished: Option<Duration>,
}

impl Evidence {
    /// Completes the record of a request that succeeded.
    pub fn date_unstreamed_tokens(&self, record: &mut RequestRecord) {
        let Some(tokens) = record.output_tokens else { return };
        let finished = self.finished.unwrap_or(record.ended);
        if record.first_token.is_none() {
            // The first empty chunk was a token only if there was one for every token. The last
            // may have come with the finish reason.
            let is_one_each = (tokens.saturating_sub(1)..=tokens).contains(&self.empty_chunks);
            let first = self.first_empty_chunk.filter(|_| is_one_each);
            record.first_chunk_tokens = Some(if first.is_some() { 1 } else { tokens });
            record.first_token = first.or(Some(finished));
            (record.last_token, record.chunks) = (record.first_token, 1);
        } else if record.first_chunk_tokens.is_none() {
            record.first_chunk_tokens = self.hidden_tokens(record, finished).map(|count| count + 1);
        }
        let more_in_first = record.first_chunk_tokens.unwrap_or(1).saturating_sub(1);
        let in_chunks = record.chunks.saturating_add(more_in_first);
        if tokens > in_chunks.max(self.running_tokens) && Some(finished) > record.last_token {
            record.silent_from = record.last_token.replace(finished);
        }
    }

    /// Tokens that no chunk accounts for may also have come several to a chunk. So they are taken
    /// for hidden only if the text is too short to hold them or they fit into the wait for it, and
    /// both must be so unless the server says that it reasoned.
    fn hidden_tokens(&self, record: &RequestRecord, finished: Duration) -> Option<u32> {
        let (first, last) = (record.first_token?, record.last_token?);
        let (tokens, chunks) = (f64::from(record.tokens()), f64::from(record.chunks));
        let gap_s = (last - first).as_secs_f64() / (chunks - 1.0).max(1.0);
        let silent =
            if gap_s > 0.0 { finished.saturating_sub(last).as_secs_f64() / gap_s } else { 0.0 };

        let is_stated = self.reasoning_tokens > 0 && !self.has_streamed_reasoning;
        let hidden = if is_stated {
            f64::from(self.reasoning_tokens).min(tokens - chunks)
        } else {
            // Each byte of a rare character may be a token that was held back until it was whole.
            let held_back = self.text.non_ascii_bytes as f64;
            tokens - chunks - silent.max(self.empty_chunks.into()) - held_back
        };
        let bytes = self.text.bytes as f64;
        let is_text_short = bytes < LEAST_BYTES_PER_TOKEN * (tokens - silent);
        let itl_s = finished.saturating_sub(first).as_secs_f64() / (tokens - hidden - 1.0).max(1.0);
        let fits = hidden * itl_s <= PACE_MARGIN * first.saturating_sub(record.sent).as_secs_f64();
        let is_hidden = if is_stated {
            hidden >= 1.0 && (is_text_short || fits)
        } else {
            hidden > (LEAST_UNSTATED_SHARE * tokens).max(MOST_TOKENS_IN_A_CHUNK.into())
                && bytes <= MOST_BYTES_IN_ONE_TOKEN * chunks
                && is_text_short
                && fits
        };
        is_hidden.then_some(hidden.round() as u32)
    }
}
