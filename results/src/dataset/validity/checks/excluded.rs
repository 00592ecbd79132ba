//! Has the maintainer excluded the row?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "excluded", title: "excluded", applies_to: RowKind::ALL };

pub(super) fn find(Subject { dataset, row, .. }: Subject) -> impl Iterator<Item = Finding> {
    let reasons = dataset.rules(row.id).filter_map(|rule| rule.exclude.clone());
    let reasons = reasons.chain(row.text(Field::Exclusion).map(str::to_owned));
    reasons.filter_map(|reason| invalid(Problem::Excluded { reason }))
}

pub(super) fn explain(reason: String) -> Explanation {
    Explanation {
        reason: format!("Excluded by the maintainer: {reason}"),
        remedy: "Remove the rule from servescope.toml, or clear excluded_because, to use the row.",
    }
}
