//! Did one class of a mix fail, behind the successes of the others?

use super::high_error_rate::INVALID_ERROR_PERCENT;
use super::shared::*;
use crate::model::format::fixed;

pub(super) const CHECK: Check =
    Check { code: "failing_class", title: "a class fails", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let classes = row.classes().into_iter();
    let rates =
        classes.filter_map(|class| Some((*class.figures.get(&Field::ErrorRate)?, class.name)));
    let (percent, class) = rates.max_by(|a, b| a.0.total_cmp(&b.0))?;
    invalid_if(percent > INVALID_ERROR_PERCENT, Problem::FailingClass { class, percent })
}

pub(super) fn explain(class: String, percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{}% of the requests of class {class} failed, so the mix was not served.",
            fixed(percent, 1)
        ),
        remedy: "The class's own row has the errors. Fix their cause or lower the load.",
    }
}
