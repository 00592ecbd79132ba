//! The file through which a site tells the dashboard what to load.

use serde::{Deserialize, Serialize};

use crate::dataset::config::Config;

/// Beside the site's `index.html`.
pub const MANIFEST_PATH: &str = "servescope.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub sources: Vec<Source>,
    pub config: Config,
    /// Everything that `servescope site` wrote, so that a rebuild replaces nothing else.
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The name of the file that the results came from.
    pub name: String,
    /// Relative to the manifest.
    pub path: String,
    /// The [profiles](crate::measure::profile) of its steps, fetched when a run is opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profiles: Option<String>,
}
