//! Shows a step's progress: a bar on a terminal, a line now and then in a log.

use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Length;
use super::step::Step;
use crate::cli::report;
use crate::protocol::OPEN_END;

const REDRAW: Duration = Duration::from_millis(200);
const LOG_EVERY: Duration = Duration::from_secs(10);
const BAR_STEPS: f64 = 1000.0;

/// Runs until it is dropped, and then clears the bar.
pub async fn show(step: &Step, title: &str) -> Infallible {
    let style = ProgressStyle::with_template("{prefix} {bar:24} {wide_msg}");
    let bar = ProgressBar::new(BAR_STEPS as u64)
        .with_style(style.expect("the template is well formed").progress_chars("━╸─"))
        .with_prefix(title.to_owned())
        .with_finish(ProgressFinish::AndClear);
    let mut next_log = Duration::ZERO;
    loop {
        let elapsed = step.clock.start.elapsed();
        let (fraction, message) = describe(step, elapsed);
        if bar.is_hidden() && elapsed >= next_log {
            report::note(format_args!("{title}: {message}"));
            next_log += LOG_EVERY;
        }
        bar.set_position((fraction * BAR_STEPS) as u64);
        bar.set_message(message);
        tokio::time::sleep(REDRAW).await;
    }
}

fn describe(step: &Step, elapsed: Duration) -> (f64, String) {
    let window = step.clock.window();
    let seconds_until = |end: Duration| end.saturating_sub(elapsed).as_secs_f64().ceil();
    if window.start == OPEN_END {
        return (
            0.0,
            format!("warming up until the load is steady, {} s so far", elapsed.as_secs()),
        );
    }
    let Some(measured) = elapsed.checked_sub(window.start) else {
        return (0.0, format!("warming up, {} s left", seconds_until(window.start)));
    };
    let (succeeded, failed) = (step.succeeded.load(Relaxed), step.failed.load(Relaxed));
    let (fraction, left) = match step.extent.length {
        Length::Time(length) => {
            (measured.div_duration_f64(length), format!("{} s", seconds_until(window.end)))
        }
        Length::Requests(wanted) => {
            let ended = succeeded + failed;
            (f64::from(ended) / f64::from(wanted), wanted.saturating_sub(ended).to_string())
        }
    };
    (fraction, format!("{succeeded} ok, {failed} failed, {left} left"))
}
