//! Gives each deployment one colour and marker, whatever is filtered and wherever it appears.

use std::collections::HashMap;

use servescope_results::analysis::curves;
use servescope_results::model::steps::Pause;
use servescope_results::{Dataset, Field, RowId};

use crate::palette::{COLOURS, Style};

/// Enough to cover the charts that the first screens show.
const SCENARIOS_CONSIDERED: usize = 8;

/// Overview shows the best few, whatever their accelerator.
const RUNNERS_UP: usize = 4;

pub struct Styles {
    /// For the deployments that charts start with. They are known by their labels, so that the same
    /// hardware and software look alike for every model.
    featured: HashMap<String, Style>,
}

impl Styles {
    /// There are more deployments than colours, so those shown together at first choose first.
    pub async fn of(dataset: &Dataset, pause: Pause<'_>) -> Self {
        let rows: Vec<RowId> = dataset.table().row_ids().collect();
        let mut featured = HashMap::<String, Style>::new();
        let mut uses = [0; COLOURS];
        for scenario in curves::richest_scenarios(dataset, &rows).iter().take(SCENARIOS_CONSIDERED)
        {
            pause().await;
            let (ranked, shown) =
                curves::rank_for_display(dataset, curves::curves(dataset, scenario));
            // Where there are few, even the hidden ones can be told apart.
            let count = if ranked.len() <= 2 * COLOURS { usize::MAX } else { shown + RUNNERS_UP };
            let labels = ranked.iter().take(count).map(|curve| dataset.deployment_label(curve[0]));
            for label in labels.clone() {
                if featured.contains_key(label) {
                    continue;
                }
                let styles = || labels.clone().filter_map(|label| featured.get(label));
                let rivals = |colour| styles().filter(|style| style.colour() == colour).count();
                let colour =
                    (0..COLOURS).min_by_key(|&colour| (rivals(colour), uses[colour])).unwrap_or(0);
                featured.insert(label.to_owned(), Style::numbered(colour + COLOURS * uses[colour]));
                uses[colour] += 1;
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
        let featured = self.featured.get(dataset.deployment_label(row)).copied();
        featured.unwrap_or(Style::numbered(dataset.deployment_id(row) as usize))
    }
}

#[cfg(test)]
mod tests {
    use servescope_results::Config;
    use servescope_results::formats::import;
    use servescope_results::model::steps::{NO_PAUSE, at_once};

    use super::*;

    #[test]
    fn the_same_hardware_and_software_look_alike_for_every_model() {
        let csv = "model,accelerator,concurrency,output_tok/sec,itl_median\n\
            a,H100,8,400,20\na,H200,8,500,16\nb,H100,8,800,10\nb,H200,8,640,12\n";
        let dataset = Dataset::new(import::read(csv.into()).unwrap().table, Config::default());
        let styles = at_once(Styles::of(&dataset, NO_PAUSE));
        let [h100, h200, other_h100, other_h200] =
            [0, 1, 2, 3].map(|row| styles.deployment(&dataset, row));
        assert_eq!((h100, h200), (other_h100, other_h200));
        assert_ne!(h100.colour(), h200.colour());
    }
}
