//! The binary carries the dashboard. In a checkout the scripts have built that into `dist/`;
//! under `cargo install --git` it is built here. There is never a binary without it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const LOG_LINES: usize = 40;

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo runs this"));
    let root = package.parent().expect("the package is in a workspace");
    let prebuilt = root.join("dist");
    let dashboard = if prebuilt.join("index.html").exists() {
        println!("cargo::rerun-if-changed={}", prebuilt.display());
        Ok(prebuilt)
    } else {
        for source in ["app", "reader", "results", "views"] {
            println!("cargo::rerun-if-changed={}", root.join(source).display());
        }
        check_tools(root).and_then(|()| build_dashboard(root))
    };
    match dashboard {
        Ok(folder) => println!("cargo::rustc-env=SERVESCOPE_DASHBOARD={}", folder.display()),
        // Cargo shows nothing else that a build script prints.
        Err(problem) => problem.lines().for_each(|line| println!("cargo::error={line}")),
    }
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Names everything that is missing at once, as one line to run.
fn check_tools(root: &Path) -> Result<(), String> {
    let manifest =
        fs::read_to_string(root.join("app/Cargo.toml")).map_err(|error| error.to_string())?;
    let pinned = manifest.lines().find_map(|line| line.strip_prefix("wasm-bindgen = \"="));
    let bindgen = pinned.ok_or("app/Cargo.toml pins no wasm-bindgen")?.trim_end_matches('"');
    let rustc = env::var("RUSTC").unwrap_or("rustc".to_owned());
    let library = output(&rustc, &["--print", "target-libdir", "--target", WASM_TARGET]);
    let version = |program| output(program, &["--version"]);
    let needs = [
        (
            library.is_some_and(|folder| Path::new(&folder).exists()),
            format!("rustup target add {WASM_TARGET}"),
        ),
        (version("trunk").is_some(), "cargo install --locked trunk".to_owned()),
        (version("wasm-opt").is_some(), "cargo install wasm-opt".to_owned()),
        (
            version("wasm-bindgen") == Some(format!("wasm-bindgen {bindgen}")),
            format!("cargo install wasm-bindgen-cli --version {bindgen}"),
        ),
    ];
    let remedies: Vec<String> =
        needs.into_iter().filter(|(is_met, _)| !is_met).map(|(_, remedy)| remedy).collect();
    if remedies.is_empty() {
        Ok(())
    } else {
        Err(format!("to build servescope's dashboard, first run: {}", remedies.join(" && ")))
    }
}

fn build_dashboard(root: &Path) -> Result<PathBuf, String> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo gave no OUT_DIR")?);
    let mut trunk = Command::new("trunk");
    trunk
        .current_dir(root)
        .args(["build", "--release", "--locked", "--dist"])
        .arg(out.join("dist"));
    // The outer build holds the lock on its own folder, and its flags are for another target.
    trunk
        .env("CARGO_TARGET_DIR", out.join("wasm"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_BUILD_TARGET");
    // Panic messages name source files, and a published site must not show the builder's home.
    let cargo_home = env::var_os("CARGO_HOME")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cargo"), PathBuf::from);
    trunk.env(
        "CARGO_ENCODED_RUSTFLAGS",
        format!("--remap-path-prefix={}=", cargo_home.join("registry/src").display()),
    );
    let output = trunk.output().map_err(|error| format!("cannot run trunk: {error}"))?;
    if !output.status.success() {
        let log = [output.stderr, output.stdout].concat();
        let log = String::from_utf8_lossy(&log);
        let lines = Vec::from_iter(log.lines().filter(|line| !line.trim().is_empty()));
        let last = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
        return Err(format!("the dashboard did not build. Trunk's last lines were:\n{last}"));
    }
    Ok(out.join("dist"))
}
