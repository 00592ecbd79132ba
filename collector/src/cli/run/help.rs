//! What `servescope run --help` says of each option of a run.

use crate::engine::spec::RunOption::{self, *};

/// The help of one flag.
pub struct Help {
    pub value_name: &'static str,
    /// A value that means the same as leaving the flag out.
    pub default: Option<&'static str>,
    pub text: &'static str,
}

fn value(value_name: &'static str, text: &'static str) -> Help {
    Help { value_name, default: None, text }
}

fn switch(text: &'static str) -> Help {
    value("", text)
}

impl Help {
    fn by_default(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }
}

pub fn of(option: RunOption) -> Help {
    match option {
        Url => value("URL", "The server's address, with or without /v1"),

        Isl => value(
            "TOKENS",
            "Prompt length as the server counts it, chat template included: 1000, 800..1200, \
             normal:1000,200 or lognormal:1000,600",
        ),
        Osl => {
            value("TOKENS", "Output length, written as --isl is. It replaces a file's own lengths")
        }
        Prompts => {
            value("FILE", "Take prompts from a JSON Lines, ShareGPT, CSV, Parquet or .txt file")
        }
        Trace => value("FILE", "Replay a file of requests at their own times"),
        Mix => value("FILE", "Send several classes of request by their shares, from a TOML file"),
        Batch => value(
            "N",
            "Inputs or documents in each request for embeddings or rerank. --isl is the length of one [default: 1]",
        ),
        Images => {
            value("N", "Add this many new pictures to the first question of each conversation")
        }
        ImageSize => value("WxH", "Their size in pixels [default: 512x512]"),
        NoStream => switch("Ask for each answer in one piece. There is then no TTFT and no ITL"),
        TraceUnit => value("UNIT", "The unit of a trace's timestamps, where it doesn't tell"),
        Column => value(
            "HEADING=MEANING",
            "Say what a column of --prompts or --trace holds, such as 'Frage=prompt'",
        ),
        PrefixTokens => value(
            "TOKENS",
            "Begin each conversation with a shared text of this length, on top of --isl",
        ),
        PrefixCount => value("N", "How many different such texts there are").by_default("1"),
        Turns => {
            value("N", "Requests per conversation. Each carries the earlier ones and their answers")
                .by_default("1")
        }
        Tokenizer => value(
            "FILE|NAME",
            "A tokenizer.json, its folder, or a model on Hugging Face [default: ask the server]",
        ),
        Seed => value("N", "Send the same requests as the run with this seed [default: a new one]"),
        ReusePrompts => switch(
            "Send the same prompts in every step, and a file's unchanged, to measure a warm cache",
        ),

        Concurrency => value(
            "N,...",
            "Requests kept in flight, one step each: 1,50,100. With --rate or --trace, one \
             number: the most at once",
        ),
        Rate => value(
            "N,...",
            "Requests sent per second whatever the server does, one step each: 1,2,4",
        ),
        Arrivals => {
            value("ARRIVALS", "How the requests of a --rate are spaced").by_default("poisson")
        }
        Speed => value(
            "N,...",
            "Replay a --trace this many times as fast, one step each: 1,2,4 [default: 1]",
        ),
        Slo => value(
            "LIMIT",
            "Search for the highest load within a limit, up to the highest given: 'ttft_p95<=2s'",
        ),
        UntilSaturated => {
            switch("Skip the loads above one at which the server is failing or has no more to give")
        }
        Repeat => {
            value("N", "Run the whole sweep this many times, so that comparisons know the noise")
                .by_default("1")
        }
        Duration => value("TIME", "Measure each step for this long, after its warm-up"),
        Requests => value("N", "Measure this many requests in each step, after its warm-up"),
        UntilWithin => value(
            "PERCENT",
            "End a step before its --duration once throughput, TTFT and ITL are known this \
             well: 2%",
        ),
        Warmup => value(
            "TIME",
            "Unmeasured time under load before each step; 0s for none [default: until the load \
             is steady, and at least 10s; none for a trace]",
        ),

        Quality => switch(
            "After each step, hold its load and grade the answers to 400 built-in questions, so that \
             compare and plan can judge them",
        ),
        Questions => value(
            "FILE",
            "Grade your own questions instead: JSON Lines or CSV with question and answer, as GSM8K has",
        ),

        Model => value("MODEL", "[default: the one served]"),
        Endpoint => value("ENDPOINT", "").by_default("chat"),
        ApiKeyEnv => value(
            "NAME",
            "The variable that holds the API key [default: SERVESCOPE_API_KEY, then \
             OPENAI_API_KEY]",
        ),
        CaCert => value("FILE", "Also trust the certificates in this PEM file"),
        Header => value(
            "NAME: VALUE",
            "Send this with every request: 'X-Team: search'. Its value is never shown or stored",
        ),
        ExtraBody => value(
            "JSON",
            "Add these fields to every request: '{\"temperature\": 0}'. A null removes one",
        ),
        Timeout => value("TIME", "Fail a request that waits this long for its first or next token")
            .by_default("10m"),
        Wait => value(
            "TIME",
            "Wait this long for the server to start [default: only if it says that it is \
             loading, and then as long as --timeout]",
        ),
        Reads => value("READS", "How replies are read and timed").by_default("batched"),

        MetricsUrl => value(
            "URL",
            "The server's Prometheus metrics, where they are not at --url. Repeat it for each \
             replica",
        ),
        DcgmUrl => {
            value("URL", "A DCGM exporter, for GPUs on another machine. Repeat it for each machine")
        }
        GpuIds => value(
            "ID,...",
            "The deployment's GPUs: 0,1 or UUIDs, or a DCGM label such as 'pod=vllm-*' \
             [default: those that its processes use]",
        ),
        NoMonitor => switch("Read neither metrics nor GPUs"),

        Label => value("LABEL", "The version column [default: detected]"),
        Accelerator => value("ACCELERATOR", "Such as H200 [default: detected]"),
        Tp => value("N", "Tensor parallelism [default: detected]"),
        Gpus => {
            value("N", "GPUs in the whole deployment, where that is not --tp [default: detected]")
        }
        Set => value("COLUMN=VALUE", "Give every row this value: precision=fp8"),
    }
}

/// The help of one of an option's choices, if its name does not say enough.
pub fn of_choice(option: RunOption, choice: &str) -> Option<&'static str> {
    Some(match (option, choice) {
        (Arrivals, "poisson") => "Independent users",
        (Arrivals, "constant") => "Evenly spaced",
        (Arrivals, "bursty") => "Poisson bursts of five requests on average",
        (Endpoint, "responses") => "OpenAI's /v1/responses",
        (Endpoint, "messages") => "Anthropic's /v1/messages",
        (Endpoint, "embeddings" | "rerank") => "Needs no --osl, and takes --batch",
        (Reads, "batched") => {
            "As exact, but under heavy load the middle of most streams is read in batches"
        }
        (Reads, "exact") => "Every chunk as it comes, dated by the kernel",
        (Reads, "portable") => {
            "Every chunk as it comes, dated by the clock. Systems other than Linux always do this"
        }
        _ => return None,
    })
}
