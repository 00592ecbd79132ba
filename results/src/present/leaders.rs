//! A model's best deployment, in words for someone who knows no metric by name.

use crate::analysis::advice::Estimate;
use crate::analysis::leaders::Leader;
use crate::analysis::predict::Basis;
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::RowId;

impl Leader {
    /// Names an entry of the shortlist: by its accelerator if those are compared.
    pub fn name<'a>(&self, dataset: &'a Dataset, row: RowId) -> &'a str {
        let accelerator =
            dataset.row(row).text(Field::Accelerator).unwrap_or("Unnamed accelerator");
        if self.compares_accelerators { accelerator } else { dataset.deployment_label(row) }
    }

    /// Returns the rest of a deployment's label, where [`Self::name`] is only its accelerator.
    pub fn setup<'a>(&self, dataset: &'a Dataset, row: RowId) -> Option<&'a str> {
        let rest = dataset.deployment_label(row).strip_prefix(self.name(dataset, row))?;
        Some(rest.trim_start_matches([' ', '·'])).filter(|rest| !rest.is_empty())
    }

    /// Says why no deployment is the best.
    pub fn why_none(&self, dataset: &Dataset) -> String {
        if self.advice.are_all_broken() {
            self.advice.summary(dataset)
        } else if self.lacks_speeds() {
            "These runs have no median ITL, from which the speed for each user is worked out. \
             In the ranking, you can set a limit on a figure that they do have."
                .to_owned()
        } else {
            "No valid run is known to be that fast. The ranking says why.".to_owned()
        }
    }

    /// Returns the words that follow the best's name: what it delivers, and how far it leads.
    pub fn verdict(&self, dataset: &Dataset) -> Option<String> {
        let best = self.advice.estimates.first()?;
        let about = if best.basis == Basis::Measured { "" } else { "an estimated " };
        let scope = if best.choice.output_per_gpu.is_some() { "per GPU" } else { "in all" };
        let verb = if self.advice.replies == Replies::Encodings { "processes" } else { "delivers" };
        let mut text = format!(" {verb} {about}{} tokens a second {scope}", best.describe_output());
        if let Some((next, fraction)) = self.lead(dataset) {
            let name = self.name(dataset, next.choice.row);
            let about = if [best, next].iter().all(|each| each.basis == Basis::Measured) {
                ""
            } else {
                "about "
            };
            let lead = match fraction {
                1.0.. => format!("{about}{} times as much as", format::fixed(1.0 + fraction, 1)),
                _ => format!("{about}{} more than", format::rough_percent(fraction)),
            };
            text += &match () {
                _ if next.is_tied_for_best() => {
                    format!(". That is a tie with {name}, as far as the runs can tell")
                }
                _ if next.is_at_highest_load => {
                    format!(", {lead} {name} did at its highest measured load")
                }
                _ => format!(", {lead} {name}"),
            };
            text.extend(precision_note(dataset, best, next));
        }
        text += &format!(
            ". It serves {} at once",
            format::counted(best.streams.round() as usize, "user")
        );
        text.extend(best.figure(Field::TtftMedian).map(|ms| {
            let decimals = match ms.value {
                ..10.0 => 3,
                ..1000.0 => 2,
                _ => 1,
            };
            let seconds = format::fixed(ms.value / 1000.0, decimals);
            format!(", and an answer typically starts after {seconds} s")
        }));
        if self.advice.replies != Replies::Streamed {
            text.extend(best.figure(Field::LatencyMedian).map(|seconds| {
                format!(", and a reply typically takes {} s", format::rough(seconds.value))
            }));
            text += ". Its replies are not streamed, so this is its peak, whatever the speed above";
        }
        let score = best.score(dataset, Field::QualityScore).map(super::quality::score);
        text.extend(score.map(|score| format!(". Its quality score is {score}")));
        Some(text + ".")
    }
}

impl Estimate {
    /// Returns the figure of [`Estimate::output`] in whole tokens per second, without a mark.
    pub fn describe_output(&self) -> String {
        let tokens = self.output().value;
        if self.basis == Basis::Measured && tokens >= 10.0 {
            format::fixed(tokens, 0)
        } else {
            format::rough(tokens)
        }
    }
}

fn precision_note(dataset: &Dataset, best: &Estimate, next: &Estimate) -> Option<String> {
    let [ours, theirs] =
        [best, next].map(|each| dataset.row(each.choice.row).text(Field::Precision));
    let (ours, theirs) = ours.zip(theirs).filter(|(a, b)| !a.eq_ignore_ascii_case(b))?;
    Some(format!(", though at {ours} precision against {theirs}"))
}
