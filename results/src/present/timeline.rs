//! Changes over time, as sentences and JSON.

use serde_json::{Map, Value, json};

use crate::analysis::compare::Verdict;
use crate::analysis::curves;
use crate::analysis::timeline::{
    Attention, BlindSpot, Circumstance, FEWEST_RUNS, Manner, OddRun, Outage, RUNS_TO_CONFIRM,
    Series, TimedChange, Timeline, Timelines,
};
use crate::dataset::Dataset;
use crate::dataset::json::merged;
use crate::model::format;
use crate::model::period::{self, DAY};
use crate::model::schema::{Family, Field, Role};
use crate::model::table::Value as Cell;

const MOST_CIRCUMSTANCES: usize = 6;

impl Series {
    /// Names the series by its newest deployment: "llama, 1000/1000, H200 · vllm · nightly".
    pub fn name(&self, dataset: &Dataset) -> String {
        let row = self.example(dataset);
        format!(
            "{}, {}{}",
            curves::scenario_name(dataset, row),
            dataset.deployment_label(row),
            self.describe_own_columns()
        )
    }

    /// Says how often it was measured, and when: "measured 30 times from 2026-03-01 to 2026-03-30".
    pub fn extent(&self) -> String {
        let [first, last] = [&self.runs[0], self.newest()].map(|run| period::day(run.started_at));
        let times = if self.runs.len() == 1 {
            "once".to_owned()
        } else {
            format::counted(self.runs.len(), "time")
        };
        if first == last {
            format!("measured {times} on {first}")
        } else {
            format!("measured {times} from {first} to {last}")
        }
    }

    /// Prints a run's day, with its time if the day has other runs too.
    pub fn when(&self, time: i64) -> String {
        let that_day =
            self.runs.iter().filter(|run| run.started_at.div_euclid(DAY) == time.div_euclid(DAY));
        if that_day.count() > 1 { period::minute(time) } else { period::day(time) }
    }
}

impl TimedChange {
    /// Returns "Worse", "Better" or "Mixed" for the changes of one event.
    pub fn verdict(event: &[Self]) -> &'static str {
        match Self::outcome(event) {
            Verdict::Regression => "Worse",
            Verdict::Mixed => "Mixed",
            _ => "Better",
        }
    }

    /// Returns the metric and its change: "Output throughput -4.1%".
    pub fn figure(&self) -> String {
        let place = self.only_at.map_or(String::new(), |load| format!(" at {load}"));
        let extreme = self
            .extreme()
            .map(|(load, fraction)| format!(", and {} at {load}", format::change(fraction)));
        format!(
            "{} {}{place}{}",
            self.field.label(),
            format::change(self.fraction),
            extreme.unwrap_or_default()
        )
    }

    /// Says when it happened: "from 2026-03-20", or "slowly from 2026-03-01 to 2026-03-20".
    pub fn timing(&self, series: &Series) -> String {
        let first = series.when(self.first_at);
        match self.manner {
            Manner::Step => format!("from {first}"),
            Manner::Drift => format!(
                "slowly from {first} to {}",
                series.when(series.runs[self.runs.candidate.start].started_at)
            ),
        }
    }

    /// Words the change for a reader who knows no metric: "Output is 4.1% lower".
    pub fn plain_words(&self) -> String {
        let (subject, words) = match self.field {
            Field::OutputThroughput | Field::TotalThroughput => ("Output", ["higher", "lower"]),
            field if Family::REQUEST_LATENCY.has(field) => {
                ("The wait for a whole reply", ["longer", "shorter"])
            }
            Field::ItlMedian | Field::ItlMean => ("The wait between words", ["longer", "shorter"]),
            field if Family::TTFT.has(field) => {
                ("The wait for an answer to start", ["longer", "shorter"])
            }
            field => (field.label(), ["higher", "lower"]),
        };
        let place = self.only_at.map_or(String::new(), |load| format!(" at {load}"));
        format!(
            "{subject} is {} {}{place}",
            format::rough_percent(self.fraction.abs()),
            words[usize::from(self.fraction < 0.0)]
        )
    }

    /// Says what else changed then, or that nothing on record did.
    pub fn describe_circumstances(&self) -> String {
        if self.circumstances.is_empty() {
            return "Nothing else on record changed then.".to_owned();
        }
        let mut listed = Vec::from_iter(
            self.circumstances.iter().take(MOST_CIRCUMSTANCES).map(Circumstance::describe),
        );
        let further = self.circumstances.len() - listed.len();
        listed.extend((further > 0).then(|| format!("and {further} more")));
        format!("Also changed then: {}.", listed.join("; "))
    }
}

impl Circumstance {
    /// Returns the column and its values: "GPU driver 550.54 → 570.86".
    pub fn describe(&self) -> String {
        let label = Field::from_key(&self.column).map_or(&*self.column, |field| field.label());
        let values = self.values.map(|value| format::or_not_recorded(value));
        format!("{label} {} → {}", values.baseline, values.candidate)
    }
}

impl Attention {
    /// Returns a word for it, if it needs one.
    pub fn label(&self) -> Option<&'static str> {
        match self {
            Self::Alert => Some("alert"),
            Self::Acknowledged(_) => Some("acknowledged"),
            Self::Undone => Some("since undone"),
            Self::Unconfirmed => Some("unconfirmed"),
            Self::None => None,
        }
    }

    /// Returns its label and note in brackets, for the end of a line. It may be empty.
    pub fn remark(&self) -> String {
        match (self.label(), self.note()) {
            (Some(label), Some(note)) => format!(" ({label}: {note})"),
            (Some(label), None) => format!(" ({label})"),
            (None, _) => String::new(),
        }
    }

    /// Returns the note with which it was acknowledged.
    pub fn note(&self) -> Option<&str> {
        if let Self::Acknowledged(note) = self { note.as_deref() } else { None }
    }
}

impl Outage {
    /// Says since when the series fails, and why.
    pub fn describe(&self, series: &Series) -> String {
        let runs = match self.runs {
            1 => format!("The newest run, of {}, fails", series.when(self.first_at)),
            runs => format!("The {runs} runs since {} fail", series.when(self.first_at)),
        };
        let loads = format::list(&Vec::from_iter(self.loads.iter().map(ToString::to_string)));
        format!("{runs} at {loads}. {}", self.reason)
    }
}

impl OddRun {
    /// Returns its day and how far off it is: "2026-03-12, Output throughput -9.0%".
    pub fn describe(&self, series: &Series) -> String {
        format!(
            "{}, {} {}",
            series.when(series.runs[self.run].started_at),
            self.field.label(),
            format::change(self.fraction)
        )
    }
}

impl Timeline {
    /// Returns a warning if the newest runs stand out, but are too few to make a change.
    pub fn suspicion(&self) -> Option<String> {
        let newest = self.odd_runs.last().filter(|odd| odd.is_unconfirmed)?;
        Some(format!(
            "The newest run stands out: {}. That may be chance, or the start of a step. It takes {RUNS_TO_CONFIRM} runs to tell.",
            newest.describe(&self.series)
        ))
    }

    /// Returns a sentence for each thing about the newest runs that needs a look, but is no change.
    pub fn warnings(&self) -> Vec<String> {
        let outage =
            self.outage.iter().map(|it| it.describe(&self.series) + &it.attention.remark());
        let unsteadiness = self.unsteadiness.iter().map(|it| {
            format!(
                "It has become unsteady: {} of the last {} runs are far worse than the others.{}",
                it.runs,
                it.among,
                it.attention.remark()
            )
        });
        let blind_spots = self.blind_spots.iter().map(|spot| match spot {
            BlindSpot::NewLoads(at) => format!(
                "All its loads were new on {}, so a change just then cannot be seen.",
                self.series.when(*at)
            ),
            BlindSpot::DroppedLoads(loads) => format!(
                "It is no longer measured at {}.",
                format::list(&Vec::from_iter(loads.iter().map(ToString::to_string)))
            ),
            BlindSpot::Stopped => format!(
                "It has not been measured since {}.",
                period::day(self.series.newest().started_at)
            ),
        });
        outage.chain(unsteadiness).chain(self.suspicion()).chain(blind_spots).collect()
    }
}

impl Timelines {
    /// Returns the entry of `servescope.toml` that acknowledges what began at this time in this
    /// series, and in no other.
    pub fn acknowledgement(
        &self,
        dataset: &Dataset,
        series: &Series,
        first_at: i64,
    ) -> [String; 3] {
        let run =
            series.runs.iter().rfind(|run| run.started_at <= first_at).unwrap_or(&series.runs[0]);
        // A deployment that never started is known by the run before, which an entry matches too.
        let has_told = |row: &u32| !dataset.row(*row).is_failed_deployment();
        let row =
            Some(run.example(dataset)).filter(has_told).unwrap_or_else(|| series.example(dataset));
        // TOML reads a JSON string, except for one control character that JSON leaves as it is.
        let quoted = |text: &str| json!(text).to_string().replace('\u{7f}', "\\u007F");
        let condition = |(column, value): (String, String)| {
            let key = if Field::from_key(&column).is_some() { column } else { quoted(&column) };
            format!("{key} = {}", quoted(&value))
        };
        let conditions =
            Vec::from_iter(self.identify(dataset, series, row).into_iter().map(condition));
        [
            "[[acknowledged]]".to_owned(),
            format!("date = \"{}\"", period::day(first_at)),
            format!("where = {{ {} }}", conditions.join(", ")),
        ]
    }

    /// Returns the one sentence that says whether anything needs attention.
    pub fn headline(&self) -> String {
        let judged = self.judged().count();
        let alerts = self.all.iter().filter(|timeline| timeline.has_alerts()).count();
        let changes: usize = self.all.iter().map(|timeline| timeline.events().count()).sum();
        match (alerts, judged, changes) {
            (1.., ..) => format!("{alerts} of {} series got worse lately.", judged.max(alerts)),
            (_, 0, _) => {
                format!("No series has the {FEWEST_RUNS} runs that it takes to find a change.")
            }
            (.., 0) => format!("No lasting change in {judged} series."),
            _ => {
                format!("{} in {judged} series, and no alert.", format::counted(changes, "change"))
            }
        }
    }

    /// Returns a sentence for each kind of row that could not be judged.
    pub fn gaps(&self) -> Vec<String> {
        let (judged, all) = (self.judged().count(), self.all.len());
        let short = (0 < judged && judged < all).then(|| format!("Not judged: {} series with fewer than {FEWEST_RUNS} usable runs at the same loads.", all - judged));
        let undated = (self.undated_rows > 0).then(|| {
            format!("Left out: {} without a started_at.", format::counted(self.undated_rows, "row"))
        });
        short.into_iter().chain(undated).collect()
    }
}

/// Returns what `servescope history --json` prints. Changes are fractions.
pub fn to_json(dataset: &Dataset, timelines: &Timelines) -> Value {
    let (mut changes, mut outages, mut series) = (Vec::new(), Vec::new(), Vec::new());
    for timeline in &timelines.all {
        let (name, runs) = (timeline.series.name(dataset), &timeline.series.runs);
        let about = |row, attention: &Attention, first_at, own: Value| {
            let status = json!({
                "series": name,
                "first_at": Cell::Time(first_at),
                "alert": *attention == Attention::Alert,
                "acknowledged": matches!(attention, Attention::Acknowledged(_)),
                "note": attention.note(),
            });
            merged([columns(dataset, &timeline.series, row), status, own])
        };
        changes.extend(
            timeline.changes.iter().map(|it| about(it.row, &it.attention, it.first_at, change(it))),
        );
        let example = timeline.series.example(dataset);
        outages.extend(timeline.outage.iter().map(|it| {
            about(
                example,
                &it.attention,
                it.first_at,
                json!({ "runs": it.runs, "reason": it.reason }),
            )
        }));
        let odd = |odd: &OddRun| json!({ "at": Cell::Time(runs[odd.run].started_at), "metric": odd.field.key(), "change": odd.fraction, "worse": odd.is_worse, "unconfirmed": odd.is_unconfirmed });
        let own = json!({
            "series": name,
            "runs": runs.len(),
            "first_at": Cell::Time(runs[0].started_at),
            "last_at": Cell::Time(timeline.series.newest().started_at),
            "judged": timeline.is_judged,
            "alert": timeline.has_alerts(),
            "warnings": timeline.warnings(),
            "odd_runs": Vec::from_iter(timeline.odd_runs.iter().map(odd)),
        });
        series.push(merged([columns(dataset, &timeline.series, example), own]));
    }
    json!({
        "headline": timelines.headline(),
        "alert": timelines.has_alerts(),
        "changes": changes,
        "outages": outages,
        "series": series,
        "undated_rows": timelines.undated_rows,
    })
}

/// The columns that name a row's deployment and workload.
fn columns(dataset: &Dataset, series: &Series, row: u32) -> Value {
    let names = Field::ALL
        .iter()
        .filter(|field| matches!(field.role(), Role::Identity | Role::Setting | Role::Workload));
    let known = names.map(|field| (field.key().to_owned(), json!(dataset.row(row).value(*field))));
    let own = series.own_columns.iter().map(|(name, value)| (name.clone(), json!(value)));
    Map::from_iter(own.chain(known)).into()
}

fn change(change: &TimedChange) -> Value {
    let at_load = |&(load, fraction)| merged([json!(load), json!({ "change": fraction })]);
    let circumstance = |it: &Circumstance| json!({ "column": it.column, "before": it.values.baseline, "after": it.values.candidate });
    json!({
        "metric": change.field.key(),
        "change": change.fraction,
        "worse": change.is_worse,
        "kind": change.manner,
        "undone": change.attention == Attention::Undone,
        "only_at": change.only_at,
        "loads": Vec::from_iter(change.by_load.iter().map(at_load)),
        "before": change.periods.baseline,
        "after": change.periods.candidate,
        "runs_before": change.runs.baseline.len(),
        "runs_after": change.runs.candidate.len(),
        "also_changed": Vec::from_iter(change.circumstances.iter().map(circumstance)),
    })
}
