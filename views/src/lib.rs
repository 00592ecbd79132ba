//! What each view of the dashboard shows, with nothing of a browser. The dashboard draws these
//! charts on a canvas, and `servescope chart` writes the same ones to files.
//!
//! Each module uses only those above it in this table.
//!
//! | Module | Job |
//! | --- | --- |
//! | `palette`, `shared` | Colours, and a cheap handle for large values |
//! | `state` | Everything that the user has chosen, and its form in a link |
//! | `data` | The data set, with each deployment's colour |
//! | `jobs` | What each view needs from `results`, in a form that a worker can take |
//! | `chart` | A chart's description, its layout and its drawing |
//! | `charts` | Each view's charts, made from the state and the jobs' outputs |

pub mod chart;
pub mod charts;
pub mod data;
pub mod jobs;
pub mod palette;
pub mod shared;
pub mod state;
