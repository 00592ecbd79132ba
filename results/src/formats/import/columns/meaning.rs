//! Works out which known column a heading means, from its words, its cells and its neighbours.

use super::vocabulary::{self, Subject, Total};
use super::words::{PER_TOKEN, Words};
use super::{Fate, Target, cells, outcome, units};
use crate::formats::import::headings::Heading;
use crate::formats::import::{DecimalMark, overrides};
use crate::model::schema::{Family, Field, Kind, Unit};

/// Every cell of a file's first lines may be tried as a heading, and long ones are slow to try.
const LONGEST_HEADING: usize = 120;
const TPOT_IS_ITL: &str = "this TPOT is taken to leave out the first token, as vLLM's does";
const ITL_IS_GAP: &str =
    "beside a TPOT, this ITL is taken for the gap between chunks, as vLLM's is";

/// What a heading says by itself.
#[derive(Clone, Debug)]
pub struct Sense {
    subject: Subject,
    statistic: Option<String>,
    unit: Option<String>,
    /// The unit of a rate that is not simply per second.
    scale: Option<&'static str>,
    /// Set if the heading is one of servescope's own labels.
    ours: Option<Heading>,
}

/// What the whole table's headings show of how it uses "TPOT" and "ITL".
#[derive(Clone, Copy, PartialEq)]
pub enum Convention {
    /// TPOT includes the first token, and ITL does not.
    Ours,
    /// TPOT is our ITL, and any ITL is the gap between chunks.
    Vllm,
    /// It has both, and they could follow either.
    Unknown,
}

impl Sense {
    pub fn of(heading: &str) -> Option<Self> {
        if heading.len() > LONGEST_HEADING {
            return None;
        }
        let (mut words, ours) = (Words::of(heading), Heading::of(heading));
        let (scale, is_per_token) = (units::take_scale(&mut words), words.take_all(&[PER_TOKEN]));
        let unit = words.take_time_unit();
        // "Max concurrency" has no statistic.
        let (subject, statistic) = match vocabulary::subject(&words) {
            Some(subject) => (Some(subject), None),
            None => {
                let statistic = words.take_statistic();
                (vocabulary::subject(&words), statistic)
            }
        };
        let subject = subject.or_else(|| {
            let meant = overrides::misspelling_of(heading).filter(|meant| meant.len() > 6)?;
            let field = Field::ALL.iter().find(|field| field.key() == meant)?;
            Some(Subject::Either(std::slice::from_ref(field), "any known name, but is near one"))
        })?;
        let subject = match (subject, scale, is_per_token) {
            (Subject::RequestLatency, _, true) => Subject::LatencyPerToken,
            (Subject::Tpot | Subject::Itl, _, true) => subject,
            (_, _, true) => return None,
            (
                Subject::Column(Field::OutputThroughput)
                | Subject::Either([Field::OutputThroughput, ..], _),
                Some(units::PER_USER),
                _,
            ) => Subject::Speed,
            _ => subject,
        };
        Some(Self { subject, statistic, unit, scale, ours })
    }

    pub fn total(&self) -> Option<Total> {
        match self.subject {
            Subject::Total(total) if self.statistic.is_none() => Some(total),
            _ => None,
        }
    }

    /// Whether a table with such a heading may be one of results.
    pub fn is_measurement(&self) -> bool {
        match self.subject {
            Subject::Column(field) => field.is_metric(),
            Subject::Either(fields, _) => fields.iter().any(|field| field.is_metric()),
            Subject::Ttft | Subject::Tpot | Subject::Itl | Subject::RequestLatency => true,
            Subject::LatencyPerToken | Subject::Speed => true,
            Subject::PromptLength | Subject::OutputLength | Subject::Total(_) => false,
        }
    }

    pub fn is_of_numbers(&self) -> bool {
        !matches!(self.subject, Subject::Column(field) if field.kind() == Kind::Text)
    }

    /// `examples` are some of the column's cells. `is_table_ours` says that other headings are
    /// servescope's own names.
    pub fn fate(&self, examples: &[String], convention: Convention, is_table_ours: bool) -> Fate {
        let read = |field| Fate::Read { target: Target::new(field, None), remark: None };
        let statistic = self.statistic.as_deref();
        let length = |asked, family: Family| match statistic {
            None => read(asked),
            Some("mean") => read(family.mean),
            Some("p99") => read(family.quantiles[0].1),
            Some(_) => Fate::Figure,
        };
        let latency =
            |families: &[Family], remark| self.latency(families, remark, examples, is_table_ours);
        match (self.subject, convention) {
            _ if self.scale.is_some() && is_table_ours => Fate::Figure,
            (Subject::Speed, _) => speed(statistic),
            (Subject::LatencyPerToken, _) => latency(&[Family::ITL, Family::TPOT], None),
            (Subject::Ttft, _) => latency(&[Family::TTFT], None),
            (Subject::RequestLatency, _) => latency(&[Family::REQUEST_LATENCY], None),
            (Subject::Tpot, Convention::Ours) => latency(&[Family::TPOT], None),
            (Subject::Tpot, Convention::Vllm) => latency(&[Family::ITL], Some(TPOT_IS_ITL)),
            (Subject::Tpot, Convention::Unknown) => latency(&[Family::ITL, Family::TPOT], None),
            (Subject::Itl, Convention::Ours) => latency(&[Family::ITL], None),
            (Subject::Itl, Convention::Vllm) => latency(&[GAPS], Some(ITL_IS_GAP)),
            (Subject::Itl, Convention::Unknown) => latency(&[GAPS, Family::ITL], None),
            (Subject::PromptLength, _) => length(Field::Isl, Family::PROMPT_TOKENS),
            (Subject::OutputLength, _) => length(Field::Osl, Family::OUTPUT_TOKENS),
            (Subject::Total(_), _) => Fate::Own,
            (Subject::Column(Field::Errors | Field::Successes), _)
                if examples.iter().all(|cell| outcome::as_flag(cell).is_some()) =>
            {
                Fate::Own
            }
            // A percentile of throughput is that of single requests.
            _ if statistic.is_some_and(|name| name != "mean" || !self.is_measurement()) => {
                Fate::Figure
            }
            (Subject::Column(Field::Duration), _) => Fate::Read {
                target: Target::new(Field::Duration, self.unit.as_deref()),
                remark: None,
            },
            _ if self.unit.is_some() => Fate::Figure,
            (Subject::Column(Field::Accelerator), _) if is_all_counts(examples) => {
                unclear(&[Field::Gpus], None, "whether it counts GPUs or numbers them")
            }
            (Subject::Column(field), _) if self.scale.is_none_or(|it| units::fits(it, field)) => {
                Fate::Read { target: Target::new(field, self.scale), remark: None }
            }
            (Subject::Column(_), _) => Fate::Figure,
            (Subject::Either(fields, doubt), _) => unclear(fields, self.scale, doubt),
        }
    }

    /// `families` are those that it may belong to.
    fn latency(
        &self,
        families: &[Family],
        remark: Option<&str>,
        examples: &[String],
        is_table_ours: bool,
    ) -> Fate {
        let statistics =
            self.statistic.as_deref().map_or(vec!["mean", "median"], |name| vec![name]);
        let of_family = |&family| statistics.iter().filter_map(move |name| field_of(family, name));
        let fields = Vec::from_iter(families.iter().flat_map(of_family));
        let Some(&likeliest) = fields.first() else { return Fate::Figure };

        let cells_say = examples.iter().all(|cell| !cells::split(cell).1.is_empty());
        // Beside servescope's own names, a label without a unit has always meant its column's.
        let is_implied = is_table_ours && self.ours.is_some();
        let lacks_unit = self.unit.is_none() && !cells_say && !is_implied;
        let doubts = [
            (families.len() > 1, "which tool's definition it follows"),
            (statistics.len() > 1, "which statistic it is"),
            (lacks_unit, "which unit it is in"),
        ];
        let doubts = Vec::from_iter(doubts.into_iter().filter(|it| it.0).map(|it| it.1));
        let unit = self.unit.as_deref().or(lacks_unit.then(|| likelier_unit(likeliest, examples)));
        if doubts.is_empty() {
            let assumed = (self.unit.is_none() && !cells_say)
                .then(|| format!("taken to be in {}", likeliest.unit().symbol()));
            let remarks = Vec::from_iter(remark.map(str::to_owned).into_iter().chain(assumed));
            let remark = (!remarks.is_empty()).then(|| remarks.join("; "));
            return Fate::Read { target: Target::new(likeliest, unit), remark };
        }
        let choices = fields.into_iter().map(|field| Target::new(field, unit)).collect();
        Fate::Unclear { doubt: doubts.join(", nor "), choices }
    }
}

const GAPS: Family = Family {
    label: "Chunk gap",
    mean: Field::GapMedian,
    quantiles: &[(0.5, Field::GapMedian), (0.99, Field::GapP99)],
};

fn field_of(family: Family, statistic: &str) -> Option<Field> {
    let quantile = match statistic {
        // The gaps have no column for their mean.
        "mean" => return Some(family.mean).filter(|&mean| mean != Field::GapMedian),
        "min" => 0.0,
        "p1" => 0.01,
        "median" => 0.5,
        "p95" => 0.95,
        "p99" => 0.99,
        "p999" => 0.999,
        "max" => 1.0,
        _ => return None,
    };
    family.quantiles.iter().find(|(known, _)| *known == quantile).map(|(_, field)| *field)
}

/// Only ever a suggestion.
fn likelier_unit(field: Field, examples: &[String]) -> &'static str {
    let fewest_ms = match field.unit() {
        Unit::Seconds => 100.0,
        _ if Family::TTFT.has(field) => 5.0,
        _ => 0.5,
    };
    let number = |cell: &String| {
        let figure = cells::split(cell).0;
        let mark = DecimalMark::proven_by(figure).unwrap_or(DecimalMark::Point);
        mark.normalize(figure)?.parse::<f64>().ok()
    };
    if examples.iter().filter_map(number).any(|it| it > 0.0 && it < fewest_ms) { "s" } else { "ms" }
}

fn unclear(fields: &[Field], unit: Option<&str>, doubt: &str) -> Fate {
    let fitting = fields.iter().filter(|&&field| unit.is_none_or(|unit| units::fits(unit, field)));
    match Vec::from_iter(fitting.map(|&field| Target::new(field, unit))) {
        choices if choices.is_empty() => Fate::Figure,
        choices => Fate::Unclear { doubt: doubt.to_owned(), choices },
    }
}

fn speed(statistic: Option<&str>) -> Fate {
    let fields: &[Field] = match statistic {
        None => &[Field::ItlMedian, Field::ItlMean, Field::TpotMedian, Field::TpotMean],
        Some("median") => &[Field::ItlMedian, Field::TpotMedian],
        Some("mean") => &[Field::ItlMean, Field::TpotMean],
        Some(_) => &[],
    };
    unclear(fields, Some(units::PER_USER), "whether it counts the wait for the first token")
}

fn is_all_counts(examples: &[String]) -> bool {
    examples.iter().all(|cell| cell.trim().parse::<u8>().is_ok())
}

impl Convention {
    /// vLLM puts the statistic first, as in `Median TPOT (ms)`, and servescope puts it last.
    pub fn of(headings: &[&str]) -> Self {
        let senses = headings.iter().filter_map(|&heading| Some((heading, Sense::of(heading)?)));
        let senses = Vec::from_iter(senses);
        let of = |subject| Vec::from_iter(senses.iter().filter(|(_, it)| it.subject == subject));
        let (tpot, itl) = (of(Subject::Tpot), of(Subject::Itl));
        let is_as_vllm = |(heading, _): &&(&str, Sense)| {
            let first_word = heading.split(|c: char| !c.is_alphanumeric()).next().unwrap_or("");
            Words::of(first_word).take_statistic().is_some()
        };
        let both = || tpot.iter().chain(&itl);
        match (tpot.is_empty(), itl.is_empty()) {
            (true, _) => Self::Ours,
            (false, true) => Self::Vllm,
            _ if both().all(|(_, sense)| sense.ours.is_some()) => Self::Ours,
            _ if both().all(is_as_vllm) => Self::Vllm,
            _ => Self::Unknown,
        }
    }
}
