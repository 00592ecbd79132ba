//! A freeze and a drift are found, and steady steps are left alone. The steps come from a seeded
//! model of continuous batching, in which ITL follows the size of the batch.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Bernoulli, Distribution, Exp1, LogNormal};
use servescope_results::measure::{
    Outcome, RequestRecord, SHORTEST_FREEZE, Sample, Window, drift_percent, frozen_seconds,
};

const WINDOW_S: Range<f64> = 10.0..40.0;
const MOST_RUNNING: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Load {
    Streams(usize),
    Rate(f64),
    /// The same rate, in bursts of five requests on average.
    Bursts(f64),
}

#[derive(Clone, Copy)]
struct Scenario {
    load: Load,
    /// The standard deviation of the logarithm of both lengths.
    spread: f64,
    /// For a prompt of the usual length. Nothing is streamed meanwhile.
    prefill_s: f64,
    /// How many times as long a pass takes, given the share of the window that has passed.
    slowdown: fn(f64) -> f64,
    freeze_s: f64,
}

const STEADY: Scenario = Scenario {
    load: Load::Streams(8),
    spread: 0.0,
    prefill_s: 0.02,
    slowdown: |_| 1.0,
    freeze_s: 0.0,
};

/// Returns the seconds frozen and the drift.
fn measure(scenario: Scenario, seed: u64) -> (f64, Option<f64>) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let seconds = Duration::from_secs_f64;
    let lengths = LogNormal::new(0.0, scenario.spread).unwrap();
    let ends_burst = Bernoulli::new(0.2).unwrap();
    let (mut now, mut next_arrival, mut freeze_s) = (0.0, 0.0, scenario.freeze_s);
    let (mut queue, mut running) = (VecDeque::new(), Vec::<RequestRecord>::new());
    let (mut requests, mut pauses) = (Vec::new(), Vec::new());
    while now < WINDOW_S.end {
        loop {
            let (sent, due) = match scenario.load {
                Load::Streams(streams) if queue.len() + running.len() < streams => (now, None),
                Load::Rate(rate) if next_arrival <= now => {
                    let (due, gap): (f64, f64) = (next_arrival, Exp1.sample(&mut random));
                    next_arrival += gap / rate;
                    (due, Some(seconds(due)))
                }
                Load::Bursts(rate) if next_arrival <= now => {
                    let (due, gap): (f64, f64) = (next_arrival, Exp1.sample(&mut random));
                    if ends_burst.sample(&mut random) {
                        next_arrival += 5.0 * gap / rate;
                    }
                    (due, Some(seconds(due)))
                }
                _ => break,
            };
            queue.push_back(RequestRecord {
                due,
                sent: seconds(sent),
                prompt_tokens: Some((1000.0 * lengths.sample(&mut random)) as u32 + 1),
                requested_output_tokens: (50.0 * lengths.sample(&mut random)) as u32 + 2,
                ..RequestRecord::default()
            });
        }
        let admitted = queue.len().min(MOST_RUNNING - running.len());
        let prompts: u32 = queue.iter().take(admitted).filter_map(|r| r.prompt_tokens).sum();
        running.extend(queue.drain(..admitted));

        let progress = ((now - WINDOW_S.start) / (WINDOW_S.end - WINDOW_S.start)).max(0.0);
        let mut pass_s = 0.015 + 0.001 * running.len() as f64;
        pass_s += scenario.prefill_s * f64::from(prompts) / 1000.0;
        pass_s *= (scenario.slowdown)(progress);
        if progress > 0.4 && !running.is_empty() {
            pass_s += std::mem::take(&mut freeze_s);
        }
        if seconds(pass_s) >= SHORTEST_FREEZE {
            pauses.push(seconds(now)..seconds(now + pass_s));
        }
        now += pass_s;
        for request in &mut running {
            request.first_token.get_or_insert(seconds(now));
            (request.last_token, request.ended) = (Some(seconds(now)), seconds(now));
            request.chunks += 1;
        }
        let ended = running.extract_if(.., |r| r.chunks == r.requested_output_tokens);
        requests
            .extend(ended.map(|request| RequestRecord { outcome: Outcome::Success, ..request }));
    }
    let cut_off = |request| RequestRecord { ended: seconds(now), ..request };
    requests.extend(running.into_iter().chain(queue).map(cut_off));
    let (start, end) = (seconds(WINDOW_S.start), seconds(WINDOW_S.end));
    let window = Window { start, end, sample: Sample::EndedInside };
    (frozen_seconds(&requests, window, &pauses), drift_percent(&requests, window))
}

const LOADS: [Load; 8] = [
    Load::Streams(1),
    Load::Streams(8),
    Load::Streams(16),
    Load::Streams(40),
    Load::Rate(1.0),
    Load::Rate(4.0),
    Load::Rate(6.0),
    Load::Bursts(5.0),
];

/// The share of seeded steps, over every load and with both fixed and varied lengths, that `is_found`.
fn share_of(scenario: Scenario, is_found: impl Fn((f64, Option<f64>)) -> bool) -> f64 {
    const SEEDS: u64 = 40;
    let mut found = 0;
    for (load, spread) in LOADS.into_iter().flat_map(|load| [(load, 0.0), (load, 0.6)]) {
        let steps = (0..SEEDS).map(|seed| measure(Scenario { load, spread, ..scenario }, seed));
        let count = steps.filter(|&step| is_found(step)).count();
        println!("{load:?}, spread {spread}: {count} of {SEEDS}");
        found += count;
    }
    found as f64 / (2 * LOADS.len() * SEEDS as usize) as f64
}

fn is_flagged((frozen_s, drift): (f64, Option<f64>)) -> bool {
    frozen_s > 0.0 || drift.is_some_and(|percent| percent != 0.0)
}

#[test]
fn under_one_steady_step_in_a_hundred_is_flagged() {
    let share = share_of(STEADY, is_flagged);
    assert!(share < 0.01, "{share}");
}

#[test]
fn prompts_that_silence_every_stream_for_seconds_are_no_freeze() {
    assert_eq!(
        share_of(Scenario { prefill_s: 1.5, ..STEADY }, |(frozen_s, _)| frozen_s > 0.0),
        0.0
    );
}

#[test]
fn a_freeze_is_found_with_its_length_at_every_load() {
    let frozen = Scenario { freeze_s: 5.0, ..STEADY };
    let share = share_of(frozen, |(frozen_s, _)| (5.0..5.5).contains(&frozen_s));
    assert!(share > 0.97, "{share}");
}

#[test]
fn a_server_that_halves_or_doubles_its_speed_is_found_in_nine_steps_of_ten() {
    let is_up = |(_, drift): (f64, Option<f64>)| drift > Some(30.0);
    let is_down = |(_, drift): (f64, Option<f64>)| drift.is_some_and(|percent| percent < -25.0);
    let with = |slowdown| Scenario { slowdown, ..STEADY };
    for (name, share) in [
        ("steadily slower", share_of(with(|progress| 0.5 + progress / 2.0), is_up)),
        ("suddenly slower", share_of(with(|progress| 0.5 + progress.round() / 2.0), is_up)),
        ("steadily faster", share_of(with(|progress| 1.0 - progress / 2.0), is_down)),
    ] {
        println!("{name}: {share}");
        assert!(share >= 0.9, "{name}: {share}");
    }
}

#[test]
fn a_third_of_the_window_at_another_speed_is_found_in_nine_steps_of_ten() {
    fn in_middle_third(progress: f64, slowdown: f64) -> f64 {
        if (0.33..0.67).contains(&progress) { slowdown } else { 1.0 }
    }
    let with = |slowdown| Scenario { slowdown, ..STEADY };
    for (name, share) in [
        ("slower", share_of(with(|progress| in_middle_third(progress, 5.0)), is_flagged)),
        ("faster", share_of(with(|progress| in_middle_third(progress, 0.25)), is_flagged)),
    ] {
        println!("{name}: {share}");
        assert!(share >= 0.9, "{name}: {share}");
    }
}

#[test]
fn a_freeze_is_found_on_a_server_that_serves_many_prompts_at_once() {
    let seconds = Duration::from_secs_f64;
    let pause = seconds(15.0)..seconds(20.0);
    let thawed = |at: f64| seconds(if at < 15.0 { at } else { at + 5.0 });
    for (streams, ttft_s) in [(100, 0.2), (32, 0.5), (8, 1.0)] {
        let latency_s = ttft_s + 0.4;
        let sent = (0..).map(|count| f64::from(count) * latency_s / f64::from(streams));
        let request = |sent| RequestRecord {
            sent: thawed(sent),
            first_token: Some(thawed(sent + ttft_s)),
            last_token: Some(thawed(sent + latency_s)),
            ended: thawed(sent + latency_s),
            outcome: Outcome::Success,
            chunks: 20,
            ..RequestRecord::default()
        };
        let requests: Vec<_> = sent.take_while(|&at| at < 25.0).map(request).collect();
        let window =
            Window { start: seconds(5.0), end: seconds(30.0), sample: Sample::EndedInside };
        let frozen_s = frozen_seconds(&requests, window, std::slice::from_ref(&pause));
        assert_eq!(frozen_s, 5.0, "{streams} streams");
    }
}
