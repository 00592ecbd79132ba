//! A campaign that the release finished is not measured again.

use super::workspace;
use crate::support::assert_contains;

#[test]
fn a_campaign_that_the_release_finished_has_nothing_left_to_run() {
    let here = workspace();
    let finished = here.read("campaign.arrow");
    let said = here.run("run campaign.toml --dry-run --out campaign.arrow");
    assert_contains(&said.stdout, "Every step is done.");
    assert!(!said.stderr.contains("no longer has"), "{}", said.stderr);

    // An edit shows that the steps were found by their keys.
    let campaign = String::from_utf8(here.read("campaign.toml")).unwrap();
    here.write("campaign.toml", campaign.replace("isl = 30", "isl = 31"));
    assert_contains(&here.run("run campaign.toml --dry-run --out campaign.arrow").stdout, "to run");
    assert_eq!(here.read("campaign.arrow"), finished);
}
