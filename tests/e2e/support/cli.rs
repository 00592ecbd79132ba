//! Runs the binary in a folder of its own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use servescope_results::formats::codec;
use servescope_results::{Config, Dataset, Field};
use tempfile::TempDir;

use super::{Browser, Process, repository};

pub const SERVESCOPE: &str = env!("CARGO_BIN_EXE_servescope");

pub struct Workspace(TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Whether a run's rows are invalid only because the load generator had to wait for a core,
    /// which other tests can cause.
    fn blames_only_the_machine(&self) -> bool {
        let invalid = || self.stdout.lines().filter(|line| line.starts_with("Invalid"));
        self.status == 1
            && invalid().count() > 0
            && invalid().all(|line| line.contains("The load generator ran up to"))
    }
}

impl Workspace {
    /// It starts with the example results as `examples/examples.arrow`, beside their settings.
    pub fn new() -> Self {
        super::timing::share_the_machine();
        let workspace = Self(TempDir::new().unwrap());
        for (from, to) in [
            ("h200-deepseek-v4-pro.arrow", "examples.arrow"),
            ("servescope.toml", "servescope.toml"),
        ] {
            workspace.write(
                &format!("examples/{to}"),
                fs::read(repository("public/examples").join(from)).unwrap(),
            );
        }
        workspace
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// `arguments` are split at white space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(SERVESCOPE);
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command.env_remove("OPENAI_API_KEY").env_remove("SERVESCOPE_API_KEY");
        command
    }

    pub fn output(command: &mut Command) -> Output {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Output {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(&self, status: i32, arguments: &str) -> Output {
        let output = Self::output(&mut self.command(arguments));
        let found = if status == 0 && output.blames_only_the_machine() { 0 } else { output.status };
        assert_eq!(found, status, "servescope {arguments}\n{}{}", output.stdout, output.stderr);
        output
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        self.exits(0, arguments)
    }

    /// What a command that cannot run says.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        self.exits(2, arguments).stderr
    }

    #[track_caller]
    pub fn rows(&self, selection: &str) -> Vec<Value> {
        serde_json::from_str(&self.run(&format!("export {selection} --format json")).stdout)
            .unwrap()
    }

    /// The result files of a site, as arguments.
    pub fn published_results(&self, site: &str) -> String {
        let names = self.path(site).join("data").read_dir().unwrap();
        let names =
            names.map(|file| format!("{site}/data/{}", file.unwrap().file_name().display()));
        Vec::from_iter(names.filter(|name| codec::decode(self.read(name)).is_ok())).join(" ")
    }

    /// A column that is computed when results are opened, of a file's first row.
    pub fn derived(&self, name: &str, field: Field) -> Option<f64> {
        Dataset::new(codec::decode(self.read(name)).unwrap(), Config::default())
            .row(0)
            .number(field)
    }

    /// Waits until a running command has saved this many rows.
    pub fn wait_for_rows(&self, name: &str, count: usize) {
        let saved = || codec::decode(fs::read(self.path(name)).ok()?).ok();
        super::wait_until("the rows are saved", || saved().is_some_and(|rows| rows.len() >= count));
    }

    /// `servescope view`, opened at a link.
    pub async fn view(&self, results: &str, link: &str) -> (Process, Browser) {
        let (server, url) =
            Process::serving(&mut self.command(&format!("view {results} --port 0")));
        (server, Browser::open(&format!("{url}#{link}")).await)
    }

    pub fn simulator(&self, arguments: &str) -> (Process, String) {
        Process::serving(&mut self.command(&format!("simulate --port 0 {arguments}")))
    }
}

pub fn flags(row: &Value) -> Vec<&str> {
    row["flags"].as_array().unwrap().iter().filter_map(Value::as_str).collect()
}

#[track_caller]
pub fn figure(row: &Value, column: &str) -> f64 {
    row[column].as_f64().unwrap_or_else(|| panic!("{column} is {}", row[column]))
}
