//! What people call things in the headings of their tables. The order of the words does not matter,
//! and `words.rs` has the synonyms of single words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::words::Words;
use crate::model::schema::Field::{self, *};

/// What a heading is about, apart from its statistic and its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Column(Field),
    /// One of these columns, the likeliest first. The text completes "It does not say …".
    Either(&'static [Field], &'static str),
    Ttft,
    /// "TPOT" and "ITL" each mean different things in different tools.
    Tpot,
    Itl,
    RequestLatency,
    /// A latency divided by the tokens, which may or may not count the first.
    LatencyPerToken,
    /// Tokens a second for one user.
    Speed,
    PromptLength,
    OutputLength,
    Total(Total),
}

/// A count over a whole run. It has no column, but other columns follow from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Total {
    Requests,
    PromptTokens,
    OutputTokens,
}

#[rustfmt::skip]
const PHRASES: &[(Subject, &str)] = &[
    (Subject::Column(Accelerator), "gpu, gpu type, gpu name, gpu model, hardware, hw, device, chip, accelerator type"),
    (Subject::Column(Model), "model name, llm"),
    (Subject::Column(Backend), "engine, framework, runtime, server, inference engine, serving engine"),
    (Subject::Column(Version), "engine version, framework version, release, config, configuration, variant, setup"),
    (Subject::Column(Gpus), "num gpus, num gpu, total gpus"),
    (Subject::Column(Tp), "tp size, tensor parallel, tensor parallel size, tensor parallelism"),
    (Subject::Column(Pp), "pp size, pipeline parallel, pipeline parallel size"),
    (Subject::Column(Dp), "dp size, data parallel, data parallel size"),
    (Subject::Column(Ep), "ep size, expert parallel size"),
    (Subject::Column(Precision), "dtype"),
    (Subject::Column(WeightQuantization), "quantization, quantisation, quant"),
    (Subject::Column(KvQuantization), "kv cache dtype"),
    (Subject::Column(MaxSeqLen), "max model len"),
    (Subject::Column(PrefixCaching), "enable prefix caching"),
    (Subject::Column(ChunkedPrefill), "enable chunked prefill, chunked prefill"),
    (Subject::Column(OtherSettings), "max num batched tokens, num scheduler step, num scheduler steps, \
        max seq len to capture, block size, scheduler, attention backend, max batch size"),
    (Subject::Column(WorkloadDetail), "workload, scenario, dataset, dataset name, use case, isl/osl, isl osl, \
        input/output, input/output tokens"),
    (Subject::Column(StartedAt), "date, timestamp, started, start time"),
    (Subject::Column(Concurrency), "conc, max concurrency, max request concurrency, users, num users, \
        concurrent users, concurrent requests, num concurrent requests, num concurrency, clients, streams, vus"),
    (Subject::Column(RequestRate), "rate, request rate rps, request rate qps, traffic request rate, offered rps, \
        offered qps, target qps, target rps, request rate configured rps"),
    (Subject::Column(Duration), "duration, benchmark duration, test duration, run length, elapsed"),
    (Subject::Column(Successes), "completed, completed requests, successful, succeeded, success requests, num completed requests"),
    (Subject::Column(Errors), "failed, failed requests, errors, num errors, failures"),
    (Subject::Column(OutputThroughput), "output throughput, output tps, output throughput tps, output token throughput, \
        output token throughput tps, total output throughput tps, aggregate output tps"),
    (Subject::Column(TotalThroughput), "total throughput, total tps, total throughput tps, total token throughput, \
        total token throughput tps"),
    (Subject::Column(MeasuredRps), "request throughput, request throughput rps, throughput rps, completed rps, achieved rps, \
        achieved qps, throughput qps"),
    (Subject::Either(&[OutputThroughput, TotalThroughput], "whether it counts the prompts' tokens too"),
        "tps, throughput tps, token throughput, token throughput tps, aggregate tps, agg tps, aggregate throughput tps"),
    (Subject::Either(&[OutputThroughput, TotalThroughput, MeasuredRps], "what it counts"), "throughput"),
    (Subject::Either(&[OutputThroughput], "whether it is of all streams together"), "decode tps, decode throughput tps"),
    (Subject::Either(&[MeasuredRps, RequestRate], "whether those requests were finished or offered"), "rps"),
    (Subject::Either(&[RequestRate, MeasuredRps], "whether those requests were offered or finished"), "qps"),
    (Subject::Either(&[Concurrency, MaxNumSeqs], "whether it is the load or the server's limit"), "batch, batch size, bs"),
    (Subject::Ttft, "ttft, ttft latency"),
    (Subject::Tpot, "tpot"),
    (Subject::Itl, "itl"),
    (Subject::RequestLatency, "latency, e2e, e2e latency, request latency, e2e request latency"),
    (Subject::PromptLength, "isl, isl tokens, input, input tokens, num input tokens, random input len, input tokens per request"),
    (Subject::OutputLength, "osl, osl tokens, output, output tokens, num output tokens, random output len, max tokens, \
        output tokens per request"),
    (Subject::Total(Total::Requests), "num prompts, prompts, requests, num requests, total requests"),
    (Subject::Total(Total::PromptTokens), "total input tokens"),
    (Subject::Total(Total::OutputTokens), "total output tokens"),
];

/// A heading with one of these words over numbers is probably a measurement.
const SIGNS_OF_MEASUREMENT: [&str; 16] = [
    "ttft",
    "tpot",
    "itl",
    "e2e",
    "latency",
    "throughput",
    "goodput",
    "tps",
    "rps",
    "qps",
    "ms",
    "mean",
    "median",
    "p90",
    "p95",
    "p99",
];

pub fn subject(words: &Words) -> Option<Subject> {
    static BY_WORDS: LazyLock<FxHashMap<Words, Subject>> = LazyLock::new(|| {
        let each = |&(subject, phrases): &(Subject, &'static str)| {
            phrases.split(',').map(move |phrase| (Words::of(phrase), subject))
        };
        PHRASES.iter().flat_map(each).collect()
    });
    BY_WORDS.get(words).copied()
}

pub fn sounds_measured(words: &Words) -> bool {
    words.has_any(&SIGNS_OF_MEASUREMENT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_phrase_has_two_meanings() {
        for (meant, phrases) in PHRASES {
            for phrase in phrases.split(',') {
                assert_eq!(subject(&Words::of(phrase)), Some(*meant), "{phrase}");
            }
        }
    }
}
