//! Maps values to positions along an axis, and chooses ticks that read well.

use servescope_results::model::format;
use servescope_results::model::period::{self, DAY};

use super::model::{Axis, Values};

/// Data reaches this close to the ends of an axis.
const MARGIN: f64 = 0.05;
const MINUTE: f64 = 60_000.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    is_log: bool,
}

impl Scale {
    /// A linear axis includes zero, so that small differences look small.
    pub fn fitting(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        let placeable = values.filter(|&value| axis.can_place(value));
        let (low, high) =
            placeable.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v)));
        let (low, high) = if low <= high { (low, high) } else { (1.0, 1.0) };
        let (low, high) = match &axis.values {
            Values::Names(names) => (-0.5, names.len().max(1) as f64 - 0.5),
            Values::Time => {
                let margin = ((high - low) * MARGIN / 2.0).max(MINUTE);
                (low - margin, high + margin)
            }
            _ if axis.is_log => {
                let margin = (high / low).powf(MARGIN).max(1.1);
                (low / margin, high * margin)
            }
            _ if low == 0.0 && high == 0.0 => (0.0, 1.0),
            // Room on both sides shows the noise band as a band.
            Values::Changes(_) => {
                let (low, high) = (low.min(0.0), high.max(0.0));
                ((low - 0.2 * (high - low)).max(-1.05), high + 0.2 * (high - low))
            }
            _ => (low.min(0.0) * (1.0 + MARGIN), high.max(0.0) * (1.0 + MARGIN)),
        };
        Self { low, high, is_log: axis.is_log }
    }

    #[must_use]
    pub fn zoomed(self, (low, high): (f64, f64)) -> Self {
        if self.is_log && low <= 0.0 { self } else { Self { low, high, ..self } }
    }

    /// 0 at the low end and 1 at the high end.
    pub fn fraction(self, value: f64) -> f64 {
        if self.is_log {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    pub fn value(self, fraction: f64) -> f64 {
        if self.is_log {
            self.low * (self.high / self.low).powf(fraction)
        } else {
            self.low + fraction * (self.high - self.low)
        }
    }

    /// At most about `most` values, each with its label.
    pub fn ticks(self, axis: &Axis, most: usize) -> Vec<(f64, String)> {
        let most = most.max(2);
        if let Values::Names(names) = &axis.values {
            let inside = |(at, _): &(f64, String)| (self.low..=self.high).contains(at);
            let named: Vec<_> =
                (0..).map(f64::from).zip(names.iter().cloned()).filter(inside).collect();
            // Counted from the end, because the last is the newest.
            let stride = named.len().div_ceil(most).max(1);
            return named.into_iter().rev().step_by(stride).rev().collect();
        }
        if matches!(axis.values, Values::Time) {
            return self.time_ticks(most);
        }
        let values = self.log_ticks(most).unwrap_or_else(|| self.linear_ticks(most));
        let label = |value: f64| match axis.values {
            Values::Changes(_) if value > 0.0 => format!("+{}%", short(value * 100.0, 1.0)),
            Values::Changes(_) => format!("{}%", short(value * 100.0, 1.0)),
            _ => short(value, if self.is_log { value } else { self.high }),
        };
        values.into_iter().map(|value| (value, label(value))).collect()
    }

    /// Whole minutes, hours, days or weeks, without the part that all of them would repeat.
    fn time_ticks(self, most: usize) -> Vec<(f64, String)> {
        const WEEK: f64 = 7.0 * DAY as f64;
        let rough = (self.high - self.low) / most as f64;
        let steps = [1.0, 5.0, 15.0, 60.0, 180.0, 360.0, 720.0, 1440.0, 2880.0]
            .map(|minutes| minutes * MINUTE);
        let step =
            steps.into_iter().find(|&step| step >= rough).unwrap_or((rough / WEEK).ceil() * WEEK);
        let label = |time: f64| match step < DAY as f64 {
            true => period::minute(time as i64).split_once('-').unwrap_or_default().1.to_owned(),
            false => period::day(time as i64),
        };
        let ticks = (0..=most).map(|n| ((self.low / step).ceil() + n as f64) * step);
        ticks.filter(|&time| time <= self.high).map(|time| (time, label(time))).collect()
    }

    fn linear_ticks(self, most: usize) -> Vec<f64> {
        let rough = (self.high - self.low) / most as f64;
        let decade = 10_f64.powf(rough.log10().floor());
        let step =
            [1.0, 2.0, 5.0, 10.0].map(|m| m * decade).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(rough);
        let first = (self.low / step).ceil();
        (0..=most).map(|n| (first + n as f64) * step).filter(|&value| value <= self.high).collect()
    }

    /// `None` for a range too narrow to hold a few round powers.
    fn log_ticks(self, most: usize) -> Option<Vec<f64>> {
        if !self.is_log || self.high / self.low < 8.0 {
            return None;
        }
        let decades = self.low.log10().floor().max(-300.0) as i32
            ..=self.high.log10().ceil().min(300.0) as i32;
        let ticks = |multiples: &[f64]| -> Vec<f64> {
            let all = decades
                .clone()
                .flat_map(|decade| multiples.iter().map(move |m| m * 10_f64.powi(decade)));
            all.filter(|value| (self.low..=self.high).contains(value)).collect()
        };
        let roomy =
            [ticks(&[1.0, 2.0, 5.0]), ticks(&[1.0, 3.0])].into_iter().find(|t| t.len() <= most + 1);
        Some(roomy.unwrap_or_else(|| {
            let powers = ticks(&[1.0]);
            powers.iter().copied().step_by(powers.len().div_ceil(most).max(1)).collect()
        }))
    }
}

/// `2,500`, `20k`, `0.25`: no more digits than the tick has, in the same unit as `largest`.
fn short(value: f64, largest: f64) -> String {
    let (scaled, suffix) = match largest.abs() {
        _ if value == 0.0 => (value, ""),
        size if size >= 1e12 => return format!("{value:.1e}"),
        size if size >= 1e6 => (value / 1e6, "M"),
        size if size >= 1e4 => (value / 1e3, "k"),
        _ => (value, ""),
    };
    format!("{}{suffix}", format::fixed(scaled, 8).trim_end_matches('0').trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use servescope_results::Field;

    use super::*;

    fn labels(axis: &Axis, values: &[f64]) -> Vec<String> {
        let scale = Scale::fitting(axis, values.iter().copied());
        scale.ticks(axis, 6).into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        let axis = Axis::of(Field::TtftP95);
        assert_eq!(labels(&axis, &[70.0, 22_000.0]), ["0", "5k", "10k", "15k", "20k"]);
        assert_eq!(labels(&axis, &[0.31]), ["0", "0.1", "0.2", "0.3"]);
        assert_eq!(labels(&axis.log(true), &[0.0, 9.0, 300.0]), ["10", "20", "50", "100", "200"]);
    }

    #[test]
    fn one_value_or_none_still_gives_a_usable_axis() {
        for is_log in [false, true] {
            for values in [&[][..], &[0.0], &[7.0, 7.0]] {
                let scale =
                    Scale::fitting(&Axis::of(Field::Errors).log(is_log), values.iter().copied());
                assert!(scale.low < scale.high && scale.fraction(7.0).is_finite(), "{values:?}");
            }
        }
    }
}
