//! One frontier for each value of a column, such as each accelerator.

use super::plane::Plane;
use super::{ColourValue, Curve, CurvesQuery, MOST_LINES, has_local_row};
use crate::model::table::{RowId, group_by};

/// With more frontiers than this, their points are joined without the model.
const MOST_MODELLED: usize = 24;

impl CurvesQuery {
    /// For each value, its frontier, and then all its runs as a line that is not shown. There are
    /// none if the results lack the column.
    pub(super) fn frontiers(
        &self,
        plane: &Plane,
        rows: &[RowId],
        column: &str,
    ) -> Option<Vec<Curve>> {
        let ranks = plane.dataset.ranks(column).ok()?;
        let mut groups = group_by(rows.iter().copied(), |&row| ranks.of(row));
        groups.sort_by_key(|rows| ranks.of(rows[0]));
        let is_modelled = self.modelled && groups.len() <= MOST_MODELLED;

        let mut lines = Vec::new();
        for (position, rows) in groups.iter().enumerate() {
            let (row, all) = (rows[0], plane.points(rows));
            let value = ranks.labels().name(row).to_owned();
            let key = format!("{column}={value}");
            let is_shown = self.legend.shows(&key, position < MOST_LINES);
            let (points, path) = if is_modelled && is_shown && plane.can_model(rows) {
                plane.modelled_frontier(rows, &self.named)
            } else {
                let points = plane.frontier(all.clone());
                let path = points.iter().map(|point| (point.x, point.y)).collect();
                (points, path)
            };
            let colour = Some(ColourValue { value, rank: ranks.of(row) });
            let is_local = has_local_row(rows, self.first_local_row);
            let runs = Curve {
                key,
                row,
                colour,
                is_local,
                is_shown: false,
                is_spare: false,
                points: all,
                path: Vec::new(),
            };
            lines.extend([Curve { is_shown, points, path, ..runs.clone() }, runs]);
        }
        Some(lines)
    }
}
