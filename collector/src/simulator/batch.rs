//! A continuous-batching scheduler as pure arithmetic. Its costs resemble a small model on one
//! GPU, and were measured on none.

use std::collections::VecDeque;
use std::time::Duration;

use super::metrics::Metrics;

/// Every pass reads the weights once, however small the batch.
const PASS_COST: Duration = Duration::from_micros(6_000);
const COST_PER_SEQUENCE: Duration = Duration::from_micros(250);
const COST_PER_PROMPT_TOKEN: Duration = Duration::from_micros(25);
/// Longer prompts are processed in pieces, so that running streams don't stall.
const PROMPT_TOKENS_PER_PASS: u32 = 2048;

pub struct Sequence<C> {
    pub prompt_tokens_left: u32,
    pub output_tokens_left: u32,
    pub client: C,
}

pub struct Batch<C> {
    capacity: usize,
    running: Vec<Sequence<C>>,
    waiting: VecDeque<Sequence<C>>,
    counters: Metrics,
}

impl<C> Batch<C> {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            running: Vec::new(),
            waiting: VecDeque::new(),
            counters: Metrics::default(),
        }
    }

    pub fn submit(&mut self, sequence: Sequence<C>) {
        self.waiting.push_back(sequence);
    }

    pub fn metrics(&self) -> Metrics {
        Metrics { waiting: self.waiting.len(), running: self.running.len(), ..self.counters }
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty() && self.waiting.is_empty()
    }

    pub fn drop_cancelled(&mut self, is_cancelled: impl Fn(&C) -> bool) {
        self.running.retain(|sequence| !is_cancelled(&sequence.client));
        self.waiting.retain(|sequence| !is_cancelled(&sequence.client));
    }

    /// Fills free places from the queue, works on prompts, and says how long the pass takes.
    pub fn begin_pass(&mut self) -> Duration {
        let admitted = self.waiting.len().min(self.capacity - self.running.len());
        self.running.extend(self.waiting.drain(..admitted));
        let mut prompt_tokens = 0;
        for sequence in &mut self.running {
            let piece = sequence.prompt_tokens_left.min(PROMPT_TOKENS_PER_PASS - prompt_tokens);
            sequence.prompt_tokens_left -= piece;
            prompt_tokens += piece;
        }
        self.counters.prompt_tokens += u64::from(prompt_tokens);
        PASS_COST
            + COST_PER_SEQUENCE * self.running.len() as u32
            + COST_PER_PROMPT_TOKEN * prompt_tokens
    }

    /// Gives a token to each sequence whose prompt is done.
    pub fn end_pass(&mut self, mut emit: impl FnMut(&C)) {
        for sequence in self.running.iter_mut().filter(|s| s.prompt_tokens_left == 0) {
            emit(&sequence.client);
            sequence.output_tokens_left -= 1;
            self.counters.output_tokens += 1;
            self.counters.finished_requests += u64::from(sequence.output_tokens_left == 0);
        }
        self.running.retain(|sequence| sequence.output_tokens_left > 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Serves requests of 100 tokens in and out, sent at once. Gives the slowest first token in
    /// seconds, and the tokens per second.
    fn serve(requests: usize) -> (f64, f64) {
        let mut batch = Batch::new(64);
        for client in 0..requests {
            batch.submit(Sequence { prompt_tokens_left: 100, output_tokens_left: 100, client });
        }
        let (mut now, mut first_tokens, mut tokens) = (0.0, vec![None; requests], 0.0);
        while !batch.is_idle() {
            now += batch.begin_pass().as_secs_f64();
            batch.end_pass(|&client| {
                first_tokens[client].get_or_insert(now);
                tokens += 1.0;
            });
        }
        assert_eq!(tokens, requests as f64 * 100.0);
        (first_tokens.into_iter().flatten().fold(0.0, f64::max), tokens / now)
    }

    #[test]
    fn throughput_grows_more_slowly_than_load_and_then_saturates() {
        let [one, sixteen, full, overloaded] = [1, 16, 64, 256].map(|load| serve(load).1);
        assert!(sixteen > 5.0 * one && sixteen < 16.0 * one);
        assert!(full > sixteen);
        assert!((overloaded / full - 1.0).abs() < 0.05);
    }

    #[test]
    fn requests_beyond_the_batch_wait_for_a_whole_answer() {
        assert!(serve(64).0 < 0.3);
        assert!(serve(65).0 > 2.0);
    }
}
