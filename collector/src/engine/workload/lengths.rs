//! A length in tokens that is fixed, or drawn anew for each request.

use std::f64::consts::TAU;
use std::fmt;
use std::str::FromStr;

use fastrand::Rng;

pub const MAX_TOKENS: u32 = 10_000_000;
/// Draws beyond this many standard deviations are made again, so that there is a longest one.
const MAX_DEVIATIONS: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lengths {
    Fixed(u32),
    Uniform {
        least: u32,
        most: u32,
    },
    Normal {
        mean: u32,
        deviation: u32,
    },
    /// The mean and the deviation are those of the lengths, not of their logarithms.
    LogNormal {
        mean: u32,
        deviation: u32,
    },
}

impl Lengths {
    pub fn mean(self) -> u32 {
        match self {
            Self::Uniform { least, most } => least.midpoint(most),
            Self::Fixed(mean) | Self::Normal { mean, .. } | Self::LogNormal { mean, .. } => mean,
        }
    }

    pub fn longest(self) -> u32 {
        self.at(MAX_DEVIATIONS).round() as u32
    }

    pub fn varies(self) -> bool {
        !matches!(self, Self::Fixed(_))
    }

    pub fn draw(self, random: &mut Rng) -> u32 {
        match self {
            Self::Fixed(tokens) => tokens,
            Self::Uniform { least, most } => random.u32(least..=most),
            Self::Normal { .. } | Self::LogNormal { .. } => loop {
                // Box and Muller's transform.
                let deviations =
                    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
                if deviations.abs() <= MAX_DEVIATIONS {
                    break self.at(deviations).round().max(1.0) as u32;
                }
            },
        }
    }

    fn at(self, deviations: f64) -> f64 {
        match self {
            Self::Fixed(most) | Self::Uniform { most, .. } => most.into(),
            Self::Normal { mean, deviation } => f64::from(mean) + deviations * f64::from(deviation),
            Self::LogNormal { mean, deviation } => {
                let variance = (f64::from(deviation) / f64::from(mean)).powi(2).ln_1p();
                f64::from(mean) * (deviations * variance.sqrt() - variance / 2.0).exp()
            }
        }
    }
}

impl FromStr for Lengths {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let tokens = |text: &str| text.trim().parse().ok().filter(|n| (1..=MAX_TOKENS).contains(n));
        let pair = |text: &str, between| {
            let (first, second) = text.split_once::<&str>(between)?;
            tokens(first).zip(tokens(second))
        };
        let parsed = match text.split_once(':') {
            Some(("normal", rest)) => {
                pair(rest, ",").map(|(mean, deviation)| Self::Normal { mean, deviation })
            }
            Some(("lognormal", rest)) => {
                pair(rest, ",").map(|(mean, deviation)| Self::LogNormal { mean, deviation })
            }
            Some(_) => None,
            None => match pair(text, "..") {
                Some((least, most)) if least == most => Some(Self::Fixed(most)),
                Some((least, most)) => (least < most).then_some(Self::Uniform { least, most }),
                None => tokens(text).map(Self::Fixed),
            },
        };
        match parsed.filter(|lengths| lengths.longest() <= MAX_TOKENS) {
            Some(Self::Normal { mean, deviation }) if deviation > mean / 2 => {
                Err("so wide a normal spread reaches below one token. Use lognormal".to_owned())
            }
            Some(lengths) => Ok(lengths),
            None => Err(format!(
                "write 1000, 800..1200, normal:1000,200 or lognormal:1000,600 (mean, standard \
                 deviation), with lengths from 1 to {MAX_TOKENS}"
            )),
        }
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(tokens) => write!(f, "{tokens}"),
            Self::Uniform { least, most } => write!(f, "{least}..{most}"),
            Self::Normal { mean, deviation } => write!(f, "normal {mean}±{deviation}"),
            Self::LogNormal { mean, deviation } => write!(f, "lognormal {mean}±{deviation}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_have_the_mean_and_spread_asked_for_and_a_longest() {
        for (text, deviation) in [
            ("1000", 0.0),
            ("800..1200", 115.8),
            ("normal:1000,200", 200.0),
            ("lognormal:1000,600", 600.0),
        ] {
            let (lengths, mut random) = (text.parse::<Lengths>().unwrap(), Rng::with_seed(1));
            let draws: Vec<f64> = (0..100_000).map(|_| lengths.draw(&mut random).into()).collect();
            let mean = draws.iter().sum::<f64>() / 1e5;
            let spread = (draws.iter().map(|draw| (draw - mean).powi(2)).sum::<f64>() / 1e5).sqrt();
            assert!((mean / 1000.0 - 1.0).abs() < 0.01, "{text}: {mean}");
            assert!((spread - deviation).abs() <= deviation * 0.05, "{text}: {spread}");
            assert!(draws.iter().all(|&draw| (1.0..=lengths.longest().into()).contains(&draw)));
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["0", "9..3", "1,000", "normal:10", "normal:100,90", "zipf:1,2", "99999999999"]
        {
            assert!(text.parse::<Lengths>().is_err(), "{text}");
        }
    }
}
