//! `docs/validity.md` describes every check.

use std::fs;
use std::path::Path;

#[test]
fn every_check_is_in_the_manual() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_to_string(root.join("../docs/validity.md")).unwrap();
    let files = root.join("src/dataset/validity/checks").read_dir().unwrap();
    let code_in =
        |source: String| Some(source.split_once("code: \"")?.1.split_once('"')?.0.to_owned());
    let sources = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let codes = Vec::from_iter(sources.filter_map(code_in));
    assert!(codes.iter().any(|code| code == "freeze"), "the codes were not found");
    let missing = codes.into_iter().filter(|code| !manual.contains(&format!("`{code}`")));
    assert_eq!(Vec::from_iter(missing), [""; 0], "add a row for each to docs/validity.md");
}
