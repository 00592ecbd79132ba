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
const LEAST_UNSTATED_SHARE: f64 = 0.1;
/// If a larger share of the chunks holds a second word, the server sends several tokens at once.
const MOST_SHARE_WITH_TWO_WORDS: f64 = 0.02;
/// Silent tokens may have been generated this many times as slowly as the rest. A longer wait for
/// the finish reason is a delay in ending the stream.
const SLOWEST_SILENT_PACE: f64 = 3.0;
/// If the finish reason follows a reply's only chunk within this share of the wait for that chunk,
/// the chunk held the whole reply.
const PROMPT_FINISH_SHARE: f64 = 0.05;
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
    /// Those of them that came before any text.
    pub leading_empty_chunks: u32,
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
            record.first_chunk_tokens = if self.came_in_one_chunk(record, finished) {
                Some(tokens)
            } else {
                self.hidden_tokens(record, finished).map(|count| count + 1)
            };
        }
        if let Some(last_silent_token) = self.last_silent_token(record, finished) {
            record.silent_from = record.last_token.replace(last_silent_token);
        }
    }

    fn came_in_one_chunk(&self, record: &RequestRecord, finished: Duration) -> bool {
        let Some(first) = record.first_token.filter(|_| record.chunks == 1) else { return false };
        let prompt_finish = first + first.saturating_sub(record.sent).mul_f64(PROMPT_FINISH_SHARE);
        let holds_every_token = self.text.later_words > 0
            && self.text.bytes as f64 >= LEAST_BYTES_PER_TOKEN * f64::from(record.tokens());
        record.tokens() > 1 && (finished <= prompt_finish || holds_every_token)
    }

    /// When the tokens that no chunk accounts for had all been generated, if there are any.
    fn last_silent_token(&self, record: &RequestRecord, finished: Duration) -> Option<Duration> {
        let (first, last) = (record.first_token?, record.last_token?);
        let in_first_chunk = f64::from(record.first_chunk_tokens.unwrap_or(1).max(1));
        let by_chunks = f64::from(record.chunks) + in_first_chunk - 1.0;
        let by_words = f64::from(record.chunks) + self.text.later_words as f64;
        let streamed = by_chunks.max(by_words).max(self.running_tokens.into());
        let silent = f64::from(record.tokens()) - streamed;
        if silent <= 0.0 || finished <= last {
            return None;
        }
        let pace_s = (last - first).as_secs_f64() / (streamed - in_first_chunk).max(1.0);
        let is_pace_known = streamed - in_first_chunk > MOST_TOKENS_IN_A_CHUNK.into();
        let is_finish_late = is_pace_known
            && pace_s > 0.0
            && (finished - last).as_secs_f64() > SLOWEST_SILENT_PACE * silent * pace_s;
        // Many silent tokens that took long were slow. Only a few cannot explain a long wait.
        let are_few = silent < LEAST_UNSTATED_SHARE * f64::from(record.tokens());
        let at_usual_pace = || last + Duration::from_secs_f64(silent * pace_s);
        Some(if is_finish_late && are_few { at_usual_pace() } else { finished })
    }

    /// Tokens that no chunk accounts for may also have come several to a chunk. So they are taken
    /// for hidden only if the text cannot hold them or they fit into the wait for it, and both must
    /// be so unless the server says that it reasoned.
    fn hidden_tokens(&self, record: &RequestRecord, finished: Duration) -> Option<u32> {
        let (first, last) = (record.first_token?, record.last_token?);
        let (tokens, chunks) = (f64::from(record.tokens()), f64::from(record.chunks));
        let gap_s = (last - first).as_secs_f64() / (chunks - 1.0).max(1.0);
        let silent =
            if gap_s > 0.0 { finished.saturating_sub(last).as_secs_f64() / gap_s } else { 0.0 };
        let bytes = self.text.bytes as f64;
        let is_text_short = bytes < LEAST_BYTES_PER_TOKEN * (tokens - silent);
        let fit_before_text = |hidden: f64| {
            let later_tokens = (tokens - hidden - 1.0).max(1.0);
            let itl_s = finished.saturating_sub(first).as_secs_f64() / later_tokens;
            hidden * itl_s <= PACE_MARGIN * first.saturating_sub(record.sent).as_secs_f64()
        };

        if self.reasoning_tokens > 0 && !self.has_streamed_reasoning {
            let stated = f64::from(self.reasoning_tokens).min(tokens - chunks);
            let is_hidden = stated >= 1.0 && (is_text_short || fit_before_text(stated));
            return is_hidden.then_some(stated as u32);
        }

        // Each byte of a rare character may be a token that was held back until it was whole.
        let held_back = self.text.non_ascii_bytes as f64;
        let later_empty_chunks = self.empty_chunks - self.leading_empty_chunks;
        let missing = tokens - chunks - silent.max(later_empty_chunks.into()) - held_back;
        let has_single_words = self.text.later_words as f64 <= MOST_SHARE_WITH_TWO_WORDS * chunks;
        let are_all_hidden = missing
            > (LEAST_UNSTATED_SHARE * tokens).max(MOST_TOKENS_IN_A_CHUNK.into())
            && bytes <= MOST_BYTES_IN_ONE_TOKEN * chunks
            && (is_text_short || has_single_words)
            && fit_before_text(missing);
        if are_all_hidden {
            return Some(missing.round() as u32);
        }
        // Empty chunks before the text were tokens, if that many are missing.
        let without_a_chunk = tokens - chunks - self.text.later_words as f64;
        let announced = without_a_chunk.min(self.leading_empty_chunks.into());
        (announced >= 1.0 && fit_before_text(announced)).then_some(announced as u32)
    }
}
