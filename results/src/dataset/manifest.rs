//! The file through which a site tells the dashboard what to load.

use serde::{Deserialize, Serialize};

use crate::dataset::config::Config;
use crate::dataset::filter::Filter;
use crate::model::schema::Field;

/// The name of the manifest's file, which lies beside the site's `index.html`.
pub const MANIFEST_PATH: &str = "servescope.json";

/// The columns by which a large site's rows are split into files, in that order. No comparison
/// looks for a deployment's history beyond the rows that agree with it in these.
pub const SPLIT_BY: [Field; 4] =
    [Field::Model, Field::WorkloadName, Field::Backend, Field::Accelerator];

/// The results that a site publishes, and the configuration that goes with them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// The result files, in the order in which their rows are joined.
    pub sources: Vec<Source>,
    /// The maintainer's configuration, as far as it is published.
    pub config: Config,
    /// Everything that `servescope site` wrote, so that a rebuild replaces nothing else.
    pub files: Vec<String>,
    /// The filter that a large site opens with, so that its first screen needs few of the files.
    #[serde(skip_serializing_if = "Filter::is_empty")]
    pub opening: Filter,
    /// The names of a large site's series that got worse lately, which its first screen may not show.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<String>,
    /// Whether `servescope view` serves it, so that it may change at any moment.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_live: bool,
}

/// One result file of a site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The name of the file that the results came from, or of the first of several.
    pub name: String,
    /// Where the site has the file, relative to the manifest.
    pub path: String,
    /// The [profiles](crate::measure::profile) of its steps, fetched when a run is opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profiles: Option<String>,
    /// What a large site's file holds. Without this list, the file is always loaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contents: Vec<Holding>,
}

/// Some rows of a file: their values in the columns of [`SPLIT_BY`], and how many they are.
pub type Holding = (Vec<String>, u32);

impl Manifest {
    /// Lists what all the files hold, as far as they say.
    pub fn holdings(&self) -> impl Iterator<Item = &Holding> {
        self.sources.iter().flat_map(|source| &source.contents)
    }

    /// Returns a test for whether a holding may have rows that pass the filter. A value that no file
    /// lists may be another spelling of one that they do, so it rules nothing out, unless the caller
    /// says that it `is_known` as it is spelt.
    pub fn may_pass<'a>(
        &self,
        filter: &'a Filter,
        is_known: &dyn Fn(Field, &str) -> bool,
    ) -> impl Fn(&Holding) -> bool + use<'a> {
        let is_listed = |at: usize, value: &str| {
            self.holdings().any(|(values, _)| values.get(at).is_some_and(|it| it == value))
        };
        let decides = |&(at, field): &(usize, Field)| {
            let mut values = filter.values(field.key()).peekable();
            values.peek().is_some()
                && values.all(|value| is_listed(at, value) || is_known(field, value))
        };
        let deciding = Vec::from_iter(SPLIT_BY.into_iter().enumerate().filter(decides));
        move |(values, _)| {
            deciding.iter().all(|&(at, field)| {
                values.get(at).is_none_or(|value| filter.contains(field.key(), value))
            })
        }
    }

    /// Returns the files that may have rows which pass the filter. See [`Self::may_pass`].
    pub fn sources_for(
        &self,
        filter: &Filter,
        is_known: &dyn Fn(Field, &str) -> bool,
    ) -> Vec<&Source> {
        let may_pass = self.may_pass(filter, is_known);
        let is_needed =
            |source: &&Source| source.contents.is_empty() || source.contents.iter().any(&may_pass);
        self.sources.iter().filter(is_needed).collect()
    }
}
