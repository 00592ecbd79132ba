//! A ranking of estimates as columns of figures.

use crate::analysis::advice::{Advice, Estimate, Question};
use crate::analysis::predict::Basis;
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::present::plan::{Columns, RankingColumn};

/// The label of the column that has the range of the one before it.
pub const RANGE_COLUMN: &str = "90% range";
/// Explains the marks in a ranking.
pub const HOW_TO_READ: &str = "≈ marks an estimate, at the highest load that is safely within the \
                               limits. A rank such as 2 (=1) is a tie: within the 90% ranges, it may do as well as rank 1.";

impl Advice {
    /// Returns an estimate's place in the ranking, and that of any better one that it ties with, as
    /// in "3 (=1)".
    pub fn rank_of(&self, estimate: &Estimate) -> String {
        let place =
            self.estimates.iter().take_while(|other| !std::ptr::eq(*other, estimate)).count();
        match estimate.tied_with.filter(|&head| head != place) {
            Some(head) => format!("{} (={})", place + 1, head + 1),
            None => (place + 1).to_string(),
        }
    }

    /// Returns the figures of these estimates. A column that none of them has is left out.
    pub fn columns(
        &self,
        dataset: &Dataset,
        question: &Question,
        estimates: &[&Estimate],
    ) -> Vec<RankingColumn> {
        let mut columns = Columns::of(estimates);
        let figure = |field| {
            move |estimate: &&Estimate| {
                let measured = dataset
                    .row(estimate.choice.row)
                    .number(field)
                    .filter(|_| estimate.basis == Basis::Measured);
                let estimated = || Some(estimate.basis.figure(estimate.figure(field)?.value));
                measured.map(|value| format::figure(field, value)).or_else(estimated)
            }
        };
        columns.add("Monthly", "$", &|each| {
            each.choice.fleet?.usd_per_month.map(|usd| each.basis.mark(format::fixed(usd, 0)))
        });
        columns.add("Fleet", "GPUs", &|each| each.choice.fleet?.gpus_needed.map(format::count));
        columns.add("Replicas", "", &|each| {
            each.choice.fleet.map(|fleet| format::count(fleet.replicas))
        });
        let has_output = self.replies != Replies::Encodings;
        columns.add("Output cost", "$/M tokens", &|each| {
            let cost = each.choice.usd_per_million_output_tokens.filter(|_| has_output);
            cost.map(|usd| each.basis.figure(usd))
        });
        columns.add(if has_output { "All-token cost" } else { "Cost" }, "$/M tokens", &|each| {
            self.usd_per_million_tokens(each).map(|usd| each.basis.figure(usd))
        });
        columns.add("Per GPU", "tokens/s", &figure(self.replies.throughput_per_gpu()));
        let has_sizes = estimates.iter().any(|each| each.choice.output_per_gpu.is_some());
        let range = |each: &&Estimate| Some(each.output().describe_range());
        columns.add(RANGE_COLUMN, "tokens/s", &|each| each.choice.output_per_gpu.and(range(each)));
        if estimates.iter().any(|each| each.choice.output_per_gpu.is_none()) {
            let label = if has_output { "Output" } else { "In all" };
            columns.add(label, "tokens/s", &figure(self.replies.throughput()));
        }
        if !has_sizes {
            columns.add(RANGE_COLUMN, "tokens/s", &range);
        }
        columns.add("Inputs", "per second", &figure(Field::InputRate));
        if self.replies != Replies::Streamed {
            columns.add(Field::LatencyMedian.label(), "s", &figure(Field::LatencyMedian));
        }
        columns.add("GPUs", "each", &|each| {
            dataset.row(each.choice.row).number(Field::GpuCount).map(|gpus| format::fixed(gpus, 0))
        });
        columns.add("Streams", "", &|each| {
            each.request_rate.is_none().then(|| format::fixed(each.streams, 0))
        });
        columns.add("Offered", "requests/s", &|each| {
            each.request_rate.map(|rate| each.basis.mark(format::rough(rate)))
        });
        columns.add("Energy", "J/token", &figure(Field::EnergyPerToken));
        for field in [Field::QualityScore, Field::EvalScore] {
            columns.add(field.label(), "", &|each| {
                each.score(dataset, field).map(|lowest| format::figure(field, lowest))
            });
        }
        for limit in question.requirements.limits.iter().filter(|limit| !limit.field.is_score()) {
            let shown =
                |each: &&Estimate| limit.proofs().find(|&field| figure(field)(each).is_some());
            for field in estimates.iter().filter_map(shown) {
                columns.add(field.label(), field.unit().symbol(), &figure(field));
            }
        }
        columns.add("Basis", "", &|each| Some(each.basis.label().to_owned()));
        columns.finish()
    }
}
