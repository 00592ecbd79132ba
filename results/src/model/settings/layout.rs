//! The one rule for how many GPUs a deployment's columns amount to.

use crate::model::schema::Field;
use crate::model::table::{Record, Row, Value};

/// The kinds of parallelism that multiply the GPU count.
const DEGREES: [Field; 4] = [Field::Tp, Field::Pp, Field::Dp, Field::Pcp];

/// The columns of a row that bear on its GPU count.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    stated: Option<f64>,
    product: Option<f64>,
    has_tp: bool,
    is_partial: bool,
}

impl Layout {
    /// Reads the layout of a row that is still being built.
    pub fn of_record(record: &Record) -> Self {
        Self::new(|field| record.number(field), |field| record.get(field) == Value::Flag(true))
    }

    /// Reads the layout of a table's row.
    pub fn of_row(row: Row) -> Self {
        Self::new(|field| row.number(field), |field| row.is_set(field))
    }

    fn new(number: impl Fn(Field) -> Option<f64>, is_set: impl Fn(Field) -> bool) -> Self {
        let positive = |field| number(field).filter(|&count| count > 0.0);
        let split = || Some(positive(Field::PrefillGpus)? + positive(Field::DecodeGpus)?);
        Self {
            stated: positive(Field::Gpus).or_else(split),
            product: DEGREES.into_iter().filter_map(positive).reduce(|a, b| a * b),
            has_tp: positive(Field::Tp).is_some(),
            is_partial: is_set(Field::GpusUnknown) || is_set(Field::Disaggregated),
        }
    }

    /// Returns the count that the row states: `gpus`, or else `prefill_gpus` plus `decode_gpus`.
    pub fn stated(self) -> Option<f64> {
        self.stated
    }

    /// Returns the product of the degrees of parallelism, unless they describe only a part of the
    /// deployment.
    pub fn inferred(self) -> Option<f64> {
        self.product.filter(|_| !self.is_partial)
    }

    /// Returns the stated count, or else the inferred one.
    pub fn gpus(self) -> Option<f64> {
        self.stated().or(self.inferred())
    }

    /// Whether `tp` is known. Without it, the inferred count is only a lower bound.
    pub fn has_tp(self) -> bool {
        self.has_tp
    }

    /// Whether the degrees of parallelism are those of one worker among several.
    pub fn is_partial(self) -> bool {
        self.is_partial
    }
}

/// Returns how many GPUs a server with these settings takes, if that is known.
pub fn gpus_needed(settings: &Record) -> Option<f64> {
    Layout::of_record(settings).gpus()
}

/// Records SGLang's data-parallel attention, which splits the tensor-parallel GPUs and adds none.
///
/// SGLang called the number of ranks `dp` before 1.0. Both columns get it, so that one layout is
/// one deployment in every version, and `gpus` keeps `dp` from multiplying the count.
pub fn set_attention_dp(settings: &mut Record, ranks: f64) {
    if ranks <= 1.0 {
        return;
    }
    settings.set(Field::AttentionDp, ranks as i64);
    if let Some(tp) = settings.number(Field::Tp) {
        let gpus = tp * settings.number(Field::Pp).unwrap_or(1.0);
        settings.set(Field::Dp, ranks as i64);
        settings.set(Field::Gpus, (!Layout::of_record(settings).is_partial).then_some(gpus as i64));
    }
}

/// Applies SGLang's `--enable-dp-attention`, under which `dp` counts the ranks of attention.
pub fn share_gpus_among_dp(settings: &mut Record) {
    if let Some(ranks) = settings.number(Field::AttentionDp).or(settings.number(Field::Dp)) {
        set_attention_dp(settings, ranks);
    }
}
