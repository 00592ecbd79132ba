//! What a row's requests got back, which decides the metrics that it is judged by.

use serde::{Deserialize, Serialize};

use crate::model::schema::{Family, Field};
use crate::model::table::Row;

/// The values of `request_type` whose requests generate nothing.
const ENCODING_TYPES: [&str; 2] = ["embeddings", "rerank"];

/// The kind of reply that a workload's requests get. All rows of one workload have the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replies {
    /// Generated text that arrives token by token.
    #[default]
    Streamed,
    /// Generated text that arrives in one piece, and so has no TTFT and no ITL.
    Unstreamed,
    /// A vector or a score for each input. There is no output, so input tokens count instead.
    Encodings,
}

impl Replies {
    /// Returns the column of the whole deployment's tokens per second.
    pub fn throughput(self) -> Field {
        self.in_place_of(Field::OutputThroughput)
    }

    /// Returns the column of each GPU's tokens per second.
    pub fn throughput_per_gpu(self) -> Field {
        self.in_place_of(Field::OutputPerGpu)
    }

    /// Returns the column that says how fast one user is served.
    pub fn speed(self) -> Field {
        self.in_place_of(Field::Interactivity)
    }

    /// Returns the column that answers the same question as `field` does for streamed text.
    pub fn in_place_of(self, field: Field) -> Field {
        match (self, field) {
            (Self::Encodings, Field::OutputThroughput) => Field::TotalThroughput,
            (Self::Encodings, Field::OutputPerGpu) => Field::TotalPerGpu,
            (Self::Encodings | Self::Unstreamed, Field::Interactivity) => Field::LatencyMedian,
            _ => field,
        }
    }

    /// Whether such replies can have this metric at all.
    pub fn can_have(self, field: Field) -> bool {
        let needs_stream = Family::TTFT.has(field) || Family::ITL.has(field);
        let needs_output =
            Family::TPOT.has(field) || Family::OUTPUT_TOKENS.has(field) || field == Field::Goodput;
        self.in_place_of(field) == field
            && match self {
                Self::Streamed => field != Field::InputRate,
                Self::Unstreamed => field != Field::InputRate && !needs_stream,
                Self::Encodings => !needs_stream && !needs_output,
            }
    }

    /// Returns "output" or "input": the tokens that throughput and cost are counted in.
    pub fn counted_tokens(self) -> &'static str {
        if self == Self::Encodings { "input" } else { "output" }
    }
}

impl Row<'_> {
    /// Returns what the row's requests got back.
    pub fn replies(self) -> Replies {
        if self.text(Field::RequestType).is_some_and(|name| ENCODING_TYPES.contains(&name)) {
            Replies::Encodings
        } else if self.is_set(Field::Unstreamed) {
            Replies::Unstreamed
        } else {
            Replies::Streamed
        }
    }

    /// Returns the metrics that decide a comparison: a volume and a wait. Each is a list, because
    /// some tools give only the second choice.
    pub(crate) fn deciding_metrics(self) -> Vec<[Field; 2]> {
        let output = [Field::OutputThroughput, Field::TotalThroughput];
        let latency = [Field::LatencyMedian, Field::LatencyMean];
        let [volume, wait] = match self.replies() {
            Replies::Streamed => [output, [Field::ItlMedian, Field::ItlMean]],
            Replies::Unstreamed => [output, latency],
            Replies::Encodings => [[Field::InputRate, Field::TotalThroughput], latency],
        };
        // A class's volume is only its share of the whole's, with the noise of a smaller count.
        if self.is_part_of_mix() { vec![wait] } else { vec![volume, wait] }
    }

    /// Returns the tokens per second by which the row is ranked.
    pub fn throughput(self) -> Option<f64> {
        self.number(self.replies().throughput())
    }
}
