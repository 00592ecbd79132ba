//! The file through which a site tells the dashboard what to load.

use serde::{Deserialize, Serialize};

use crate::dataset::config::Config;

/// The name of the manifest's file, which lies beside the site's `index.html`.
pub const MANIFEST_PATH: &str = "servescope.json";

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
}

/// One result file of a site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The name of the file that the results came from.
    pub name: String,
    /// Where the site has the file, relative to the manifest.
    pub path: String,
    /// The [profiles](crate::measure::profile) of its steps, fetched when a run is opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profiles: Option<String>,
}
