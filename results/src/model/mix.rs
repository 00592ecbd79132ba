//! A step whose requests are of several classes. It has one row for the whole, which sums each class
//! up, and a further row for each class.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::limit::Limit;
use crate::model::schema::{Family, Field};
use crate::model::table::Row;

/// One class, as the `mix_classes` column of the whole step's row holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassSummary {
    /// The class's name.
    pub name: String,
    /// Its own limits, as they are written on a command line.
    pub limits: Vec<String>,
    /// Its counts, its throughput and its latencies.
    pub figures: BTreeMap<Field, f64>,
}

/// A limit that one class of a mix does not meet.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassMiss {
    /// The class's name.
    pub class: String,
    /// The limit.
    pub limit: Limit,
    /// The class's value, or `None` if it lacks the metric.
    pub actual: Option<f64>,
}

/// Whether a limit is about what each request meets. In a mix it must then hold in every class,
/// because a percentile of all requests hides a small class.
pub fn holds_for_each_class(limit: &Limit) -> bool {
    [Field::Interactivity, Field::ErrorRate].contains(&limit.field)
        || Family::LATENCIES.iter().any(|family| family.has(limit.field))
}

/// Returns a class's `own` limits, and those of the `general` ones that it doesn't replace.
pub fn limits_of_class(own: &[Limit], general: &[Limit]) -> Vec<Limit> {
    let is_replaced = |limit: &Limit| own.iter().any(|other| other.field == limit.field);
    let inherited =
        general.iter().filter(|limit| holds_for_each_class(limit) && !is_replaced(limit));
    own.iter().chain(inherited).copied().collect()
}

impl ClassSummary {
    fn misses(&self, general: &[Limit]) -> Vec<ClassMiss> {
        let own = Vec::from_iter(self.limits.iter().filter_map(|limit| limit.parse().ok()));
        let miss = |limit: Limit| {
            let actual = self.figures.get(&limit.field).copied();
            let is_met = actual.is_some_and(|actual| limit.allows(actual));
            (!is_met).then(|| ClassMiss { class: self.name.clone(), limit, actual })
        };
        limits_of_class(&own, general).into_iter().filter_map(miss).collect()
    }
}

impl Row<'_> {
    /// Whether the row is of one class of a mix. Its GPUs served the other classes too, so it has no
    /// figure per GPU, and no plan ranks it.
    pub fn is_part_of_mix(self) -> bool {
        self.text(Field::MixClass).is_some()
    }

    /// Whether the row is of all the classes of a mix together.
    pub fn is_whole_mix(self) -> bool {
        self.text(Field::MixClasses).is_some()
    }

    /// Returns the classes that the row sums up. There are none unless it is a whole mix.
    pub fn classes(self) -> Vec<ClassSummary> {
        let read = |text| serde_json::from_str(text).ok();
        self.text(Field::MixClasses).and_then(read).unwrap_or_default()
    }

    /// Returns what each class misses of its own limits, and of the `general` ones.
    pub fn class_misses(self, general: &[Limit]) -> Vec<ClassMiss> {
        self.classes().iter().flat_map(|class| class.misses(general)).collect()
    }

    /// Lists those of `limits` that the row's own figures answer for.
    pub fn limits_on_whole(self, limits: &[Limit]) -> impl Iterator<Item = &Limit> {
        let has_classes = !self.classes().is_empty();
        limits.iter().filter(move |limit| !has_classes || !holds_for_each_class(limit))
    }
}
