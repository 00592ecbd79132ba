//! Shows a step's progress: a bar on a terminal, a line now and then in a log.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use servescope_results::model::format;

use crate::engine::load::{Length, Phase, RecentFigures, StepProgress};

const LOG_EVERY: Duration = Duration::from_secs(10);
const BAR_STEPS: f64 = 1000.0;

/// Shows one step. Dropping it clears the bar.
pub struct ProgressDisplay {
    title: String,
    bar: ProgressBar,
    /// The time in the step at which a log gets its next line.
    next_log: Duration,
}

impl ProgressDisplay {
    pub fn new(step: &StepProgress) -> Self {
        let title = format!("{} {}", step.place, step.load);
        let style = ProgressStyle::with_template("{prefix} {bar:24} {msg}");
        let bar = ProgressBar::new(BAR_STEPS as u64)
            .with_style(style.expect("the template is well formed").progress_chars("━╸─"))
            .with_prefix(title.clone())
            .with_finish(ProgressFinish::AndClear);
        Self { title, bar, next_log: Duration::ZERO }
    }

    pub fn show(&mut self, step: &StepProgress) {
        let (fraction, message) = describe(step);
        let recent = describe_recent(step.recent);
        if self.bar.is_hidden() && step.elapsed >= self.next_log {
            super::note(format_args!(
                "{}: {message}{}",
                self.title,
                recent.as_ref().map_or(String::new(), |text| format!(". {text}"))
            ));
            self.next_log += LOG_EVERY;
        }
        self.bar.set_position((fraction * BAR_STEPS) as u64);
        self.bar.set_message(recent.map_or(message.clone(), |text| format!("{message}\n  {text}")));
    }
}

/// `None` until a request has ended or the server has told its queue.
fn describe_recent(recent: RecentFigures) -> Option<String> {
    let figures = [
        recent.throughput.map(|tokens| format!("about {} tokens/s", format::rough(tokens))),
        recent.ttft.map(|ms| format!("TTFT {} ms", format::rough(ms))),
        recent.itl.map(|ms| format!("ITL {} ms", format::rough(ms))),
        recent.latency.map(|ms| format!("latency {} ms", format::rough(ms))),
        recent.queue.map(|requests| format!("server queue {}", format::fixed(requests, 0))),
    ];
    let figures = Vec::from_iter(figures.into_iter().flatten());
    (!figures.is_empty()).then(|| format!("Now: {}", figures.join(", ")))
}

/// Returns how much of the bar is full, and the words beside it.
fn describe(step: &StepProgress) -> (f64, String) {
    let seconds = |time: Duration| format!("{} s", time.as_secs_f64().ceil());
    match step.phase {
        Phase::WarmingUp { left: None } => {
            let so_far = step.elapsed.as_secs();
            (0.0, format!("warming up until the load is steady, {so_far} s so far"))
        }
        Phase::WarmingUp { left: Some(left) } => {
            (0.0, format!("warming up, {} left", seconds(left)))
        }
        Phase::Grading { asked, questions } => (
            asked as f64 / questions as f64,
            format!("grading answers under load, {asked} of {questions}"),
        ),
        Phase::Measuring { succeeded, failed, fraction, left } => {
            let left = match left {
                Length::Time(time) => seconds(time),
                Length::Requests(requests) => requests.to_string(),
            };
            (fraction, format!("{succeeded} ok, {failed} failed, {left} left"))
        }
    }
}
