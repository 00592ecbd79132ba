//! A continuous-batching scheduler as pure arithmetic.

use std::collections::VecDeque;
use std::time::Duration;

use super::Costs;
use super::metrics::Metrics;

/// How much the server runs at once. Further requests wait in a queue.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub max_num_seqs: usize,
    /// A request starts only when its prompt and its whole answer fit, so none is ever preempted.
    pub kv_cache_tokens: Option<u64>,
}

pub struct Sequence<C> {
    /// The prompt and the whole answer.
    tokens: u64,
    prompt_tokens_left: u32,
    output_tokens_left: u32,
    client: C,
}

impl<C> Sequence<C> {
    pub fn new(prompt_tokens: u32, output_tokens: u32, client: C) -> Self {
        let tokens = u64::from(prompt_tokens) + u64::from(output_tokens);
        Self {
            tokens,
            prompt_tokens_left: prompt_tokens,
            output_tokens_left: output_tokens,
            client,
        }
    }

    fn cached_tokens(&self) -> u64 {
        self.tokens - u64::from(self.prompt_tokens_left) - u64::from(self.output_tokens_left)
    }
}

pub struct Batch<C> {
    capacity: Capacity,
    costs: Costs,
    running: Vec<Sequence<C>>,
    waiting: VecDeque<Sequence<C>>,
    counters: Metrics,
}

impl<C> Batch<C> {
    pub fn new(capacity: Capacity, costs: Costs) -> Self {
        Self {
            capacity,
            costs,
            running: Vec::new(),
            waiting: VecDeque::new(),
            counters: Metrics::default(),
        }
    }

    fn reserved_tokens(&self) -> u64 {
        self.running.iter().map(|sequence| sequence.tokens).sum()
    }

    fn has_room_for(&self, sequence: &Sequence<C>) -> bool {
        let fits = |size| self.reserved_tokens() + sequence.tokens <= size;
        self.running.len() < self.capacity.max_num_seqs
            && self.capacity.kv_cache_tokens.is_none_or(fits)
    }

    pub fn submit(&mut self, sequence: Sequence<C>) {
        self.waiting.push_back(sequence);
    }

    pub fn metrics(&self) -> Metrics {
        let kv_use =
            self.capacity.kv_cache_tokens.map(|size| self.reserved_tokens() as f64 / size as f64);
        Metrics {
            waiting: self.waiting.len(),
            running: self.running.len(),
            kv_use,
            ..self.counters
        }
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
        while self.waiting.front().is_some_and(|next| self.has_room_for(next)) {
            self.running.extend(self.waiting.pop_front());
        }
        let (mut prompt_tokens, mut cached_tokens) = (0, 0);
        for sequence in &mut self.running {
            let piece = sequence
                .prompt_tokens_left
                .min(self.costs.prompt_tokens_per_pass.get() - prompt_tokens);
            sequence.prompt_tokens_left -= piece;
            prompt_tokens += piece;
            cached_tokens += sequence.cached_tokens();
        }
        self.counters.prompt_tokens += u64::from(prompt_tokens);
        self.costs.of_pass(self.running.len(), prompt_tokens, cached_tokens)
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
        serve_with(None, requests)
    }

    fn serve_with(kv_cache_tokens: Option<u64>, requests: usize) -> (f64, f64) {
        let mut batch = Batch::new(Capacity { max_num_seqs: 64, kv_cache_tokens }, Costs::USUAL);
        for client in 0..requests {
            batch.submit(Sequence::new(100, 100, client));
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

    #[test]
    fn requests_beyond_the_kv_cache_wait_too() {
        assert!(serve_with(Some(2000), 10).0 < 0.1);
        assert!(serve_with(Some(2000), 11).0 > 0.8);
    }
}
