//! Gives each deployment one colour and marker, whatever is filtered and wherever it appears.

use servescope_results::analysis::curves;
use servescope_results::model::steps::Pause;
use servescope_results::{Dataset, Field, RowId};

use crate::palette::{COLOURS, Style};

/// Enough to cover the charts that the first screens show.
const SCENARIOS_CONSIDERED: usize = 8;

/// Overview shows the best few, whatever their accelerator.
const RUNNERS_UP: usize = 4;

pub struct Styles {
    /// By deployment, for those that charts start with.
    featured: Vec<Option<Style>>,
}

impl Styles {
    /// There are more deployments than colours, so those shown together at first choose first.
    pub async fn of(dataset: &Dataset, pause: Pause<'_>) -> Self {
        let rows: Vec<RowId> = dataset.table().row_ids().collect();
        let count = rows.iter().map(|&row| dataset.deployment_id(row) as usize + 1).max();
        let mut featured: Vec<Option<Style>> = vec![None; count.unwrap_or(0)];
        let mut uses = [0; COLOURS];
        for scenario in curves::richest_scenarios(dataset, &rows).iter().take(SCENARIOS_CONSIDERED)
        {
            pause().await;
            let (ranked, shown) =
                curves::rank_for_display(dataset, curves::curves(dataset, scenario));
            let ids = ranked.iter().map(|curve| dataset.deployment_id(curve[0]) as usize);
            // Where there are few, even the hidden ones can be told apart.
            let ids: Vec<usize> = ids
                .take(if ranked.len() <= 2 * COLOURS { usize::MAX } else { shown + RUNNERS_UP })
                .collect();
            for &id in &ids {
                if featured[id].is_none() {
                    let rivals = |colour| {
                        ids.iter()
                            .filter(|&&id| featured[id].is_some_and(|s| s.colour() == colour))
                            .count()
                    };
                    let colour = (0..COLOURS)
                        .min_by_key(|&colour| (rivals(colour), uses[colour]))
                        .unwrap_or(0);
                    featured[id] = Some(Style::numbered(colour + COLOURS * uses[colour]));
                    uses[colour] += 1;
                }
            }
        }
        Self { featured }
    }

    /// The style of a row's accelerator if those are compared, as Explore colours by that column.
    /// Otherwise it is that of its deployment.
    pub fn of_entry(&self, dataset: &Dataset, row: RowId, by_accelerator: bool) -> Style {
        match by_accelerator {
            true => Style::numbered(dataset.ranks_of(Field::Accelerator).of(row) as usize),
            false => self.deployment(dataset, row),
        }
    }

    pub fn deployment(&self, dataset: &Dataset, row: RowId) -> Style {
        let id = dataset.deployment_id(row) as usize;
        self.featured[id].unwrap_or(Style::numbered(id))
    }
}
