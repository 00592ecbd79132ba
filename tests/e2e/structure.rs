//! The top-level modules of a crate form layers: none imports one that imports it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

use crate::support::repository;

/// For each top-level module, the others that it names, each with a file that does.
type Imports = BTreeMap<String, BTreeMap<String, String>>;

/// The first names of the paths that start at the crate's root, from a module `depth` levels down.
fn named_from_root(code: &str, depth: usize) -> BTreeSet<String> {
    // Tests may use any layer, and comments may link to any.
    let code = code.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code = Regex::new(r"(?m)^\s*//.*$").unwrap().replace_all(code, "");
    let root = Regex::new(&format!(r"(?:\bcrate::|[^:\w](?:super::){{{depth}}})(\w+|\{{[^;]*)"));
    let inner_group = Regex::new(r"::\{[^{}]*\}").unwrap();
    let first_name = Regex::new(r"(?:^|[{,])\s*(\w+)").unwrap();
    let mut names = BTreeSet::new();
    for path in root.unwrap().captures_iter(&code) {
        let mut path = path[1].to_owned();
        while inner_group.is_match(&path) {
            path = inner_group.replace_all(&path, "").into_owned();
        }
        names.extend(first_name.captures_iter(&path).map(|name| name[1].to_owned()));
    }
    names
}

fn imports_in(sources: &Path) -> Imports {
    let mut imports = Imports::new();
    for file in WalkDir::new(sources).into_iter().map(Result::unwrap) {
        let name = file.path().strip_prefix(sources).unwrap().to_str().unwrap();
        let Some(path) = name.strip_suffix(".rs") else { continue };
        if ["lib", "main"].contains(&path) || path.ends_with("tests") {
            continue;
        }
        let modules: Vec<&str> = path.trim_end_matches("/mod").split('/').collect();
        let named = named_from_root(&std::fs::read_to_string(file.path()).unwrap(), modules.len());
        let others = named.into_iter().filter(|other| other != modules[0]);
        let of_module = imports.entry(modules[0].to_owned()).or_default();
        of_module.extend(others.map(|other| (other, name.to_owned())));
    }
    imports
}

/// Takes away the modules that import no other, or that no other imports, until only cycles remain.
fn cycles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, others| {
            others.retain(|other, _| before.contains_key(other));
            !others.is_empty() && before.values().any(|others| others.contains_key(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_top_level_module_imports_one_that_imports_it_back() {
    for sources in ["results/src", "views/src", "collector/src", "app/src"] {
        let imports = imports_in(&repository(sources));
        assert!(imports.values().any(|others| !others.is_empty()), "{sources} was not read");
        // A re-export of the root would hide which module is meant.
        for (name, file) in imports.values().flatten() {
            assert!(imports.contains_key(name), "{sources}/{file}: import {name} from its module");
        }
        let cycles = cycles(imports);
        assert!(cycles.is_empty(), "{sources}: {cycles:#?}");
    }
}

#[test]
fn only_the_command_line_prints_or_parses_flags() {
    let sources = repository("collector/src");
    let forbidden = Regex::new(r"\be?print(ln)?!|\b(clap|indicatif)::").unwrap();
    for file in WalkDir::new(&sources).into_iter().map(Result::unwrap) {
        let name = file.path().strip_prefix(&sources).unwrap().to_str().unwrap();
        if name.ends_with(".rs") && !name.starts_with("cli/") && name != "main.rs" {
            let code = std::fs::read_to_string(file.path()).unwrap();
            assert_eq!(forbidden.find(&code).map(|found| found.as_str()), None, "{name}");
        }
    }
}

#[test]
fn a_cycle_is_found_however_its_imports_are_written() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("b")).unwrap();
    for (file, code) in [
        ("a.rs", "use crate::{d, b::{self, inner::{x, y}}};"),
        ("b/mod.rs", "use super::d;"),
        ("b/inner.rs", "use super::a; fn x() { super::super::c::run() }"),
        ("c.rs", "fn run() { crate::a::run() }"),
        ("d.rs", "/// See [`crate::a`].\npub struct D;"),
    ] {
        std::fs::write(folder.path().join(file), code).unwrap();
    }
    let found = cycles(imports_in(folder.path()));
    let edges = found.iter().flat_map(|(from, to)| to.keys().map(move |to| format!("{from}>{to}")));
    assert_eq!(Vec::from_iter(edges), ["a>b", "b>c", "c>a"]);
}
