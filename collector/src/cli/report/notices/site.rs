//! Words the notices about a site that is built.

use servescope_results::model::format;

use crate::cli::report::{note, warning};
use crate::site::Notice;

pub fn print(notice: Notice) {
    match notice {
        Notice::Hidden { columns: mut places, in_settings } => {
            places.extend(in_settings.then(|| "servescope.toml".to_owned()));
            note(format_args!(
                "Hid what may be private in {}. Your own files are unchanged.",
                format::list(&places)
            ));
        }
        Notice::RecordsUnreadable(error) => {
            warning(format_args!("{error:#}. Its runs are shown without those charts"));
        }
        Notice::InputInsideSite(input) => warning(format_args!(
            "{} lies inside the site's folder. Nothing is hidden in it, or in the request files \
             and logs beside it, so choose another --out before you publish the folder",
            input.display()
        )),
    }
}
