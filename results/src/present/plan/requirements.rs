//! The load to be served, and the limits that a row misses, in words.

use crate::analysis::plan::{Demand, DemandUnit, Limit, Miss, NearMiss, misses_of_whole};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::mix::ClassMiss;

impl DemandUnit {
    /// Returns the unit's name for people, such as "concurrent users".
    pub fn label(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => "output tokens/s",
            Self::RequestsPerSecond => "requests/s",
            Self::Users => "concurrent users",
        }
    }

    /// Why a row may have no capacity in this unit, and what to do about it.
    pub(super) fn missing_figure(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => {
                "no output throughput above zero is recorded. Measure again"
            }
            Self::RequestsPerSecond => {
                "neither an output length nor a request throughput is recorded. Add an osl column, or give the load in output tokens/s"
            }
            Self::Users => {
                "the number of requests in flight is not recorded. Add it, or give the load in output tokens/s"
            }
        }
    }
}

impl Demand {
    /// Returns the load in words, such as "50,000 output tokens/s".
    pub fn describe(self) -> String {
        format!("{} {}", format::exact(self.amount), self.unit.label())
    }
}

impl Miss {
    /// Returns the miss in words, such as "ITL p95 is 65.82 ms, over the limit of 65 ms".
    pub fn describe(self) -> String {
        let Limit { field, value, .. } = self.limit;
        let Some(actual) = self.actual else {
            return format!("{} was not measured", field.label());
        };
        let side = match actual.total_cmp(&value) {
            std::cmp::Ordering::Greater => "over",
            std::cmp::Ordering::Less => "under",
            std::cmp::Ordering::Equal => "at",
        };
        let (actual, limit) =
            (format::quantity(field, actual), format::exact_quantity(field, value));
        format!("{} is {actual}, {side} the limit of {limit}", field.label())
    }
}

impl NearMiss {
    /// Describes every limit that the row misses, on one line.
    pub fn describe(&self, dataset: &Dataset, limits: &[Limit]) -> String {
        self.reasons(dataset, limits).join("; ")
    }

    /// Words each of its [misses](Self::misses), in their order.
    pub(crate) fn reasons(&self, dataset: &Dataset, limits: &[Limit]) -> Vec<String> {
        let row = dataset.row(self.row);
        let of_whole = misses_of_whole(row, limits).map(Miss::describe);
        of_whole.chain(row.class_misses(limits).iter().map(ClassMiss::describe)).collect()
    }
}

impl ClassMiss {
    /// Returns the miss in words, such as "in class chat, ITL p95 is 66 ms, over the limit of 65 ms".
    pub fn describe(&self) -> String {
        let miss = Miss { limit: self.limit, actual: self.actual };
        format!("in class {}, {}", self.class, miss.describe())
    }
}
