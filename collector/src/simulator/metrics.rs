//! The simulator's own account of its work, for `/metrics`.

#[derive(Clone, Copy, Debug, Default)]
pub struct Metrics {
    pub waiting: usize,
    pub running: usize,
    /// The share of the KV cache that is reserved, if it has a size.
    pub kv_use: Option<f64>,
    pub prompt_tokens: u64,
    pub output_tokens: u64,
    pub finished_requests: u64,
}

impl Metrics {
    /// In Prometheus's text format.
    pub fn page(self) -> String {
        let line = |(name, value): (&str, u64)| {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            format!("# TYPE simulator:{name} {kind}\nsimulator:{name} {value}\n")
        };
        let metrics = [
            ("requests_waiting", self.waiting as u64),
            ("requests_running", self.running as u64),
            ("prompt_tokens_total", self.prompt_tokens),
            ("output_tokens_total", self.output_tokens),
            ("finished_requests_total", self.finished_requests),
        ];
        let kv_use = self.kv_use.map(|share| {
            format!("# TYPE simulator:kv_cache_usage gauge\nsimulator:kv_cache_usage {share}\n")
        });
        metrics.map(line).concat() + &kv_use.unwrap_or_default()
    }
}
