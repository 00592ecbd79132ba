//! Follows each page of `docs/guides/` as a reader would, and checks the manual's links.
//!
//! Everything comes from the Markdown itself. A fenced block's first line says what it is:
//!
//! | Block | What the test does |
//! | --- | --- |
//! | `sh` | Runs each command. It must exit with 0, unless it ends in `# exits with N`. |
//! | `sh needs-server` | Does not run it, but checks that `--help` lists each of its flags. |
//! | `text` | Finds these lines in the last `sh` block's output. `…` stands for omitted lines. |
//! | `text measured` | The same, but any number matches any other. |
//! | Any other | Writes the file named in "Save this as" or "Add this to the end of" above it. |

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::{Captures, Regex};
use walkdir::WalkDir;

use crate::support::{Process, SERVESCOPE, Workspace, free_port, repository, timed, wait_until};

macro_rules! guides {
    ($($test:ident: $page:literal,)*) => {
        const TESTED_PAGES: &[&str] = &[$($page),*];
        $(
            #[test]
            fn $test() {
                check_guide($page);
            }
        )*
    };
}

guides! {
    bring_old_results: "bring-old-results.md",
    choose_hardware: "choose-hardware.md",
    compare_versions: "compare-versions.md",
    timed_first_measurement: "first-measurement.md",
    timed_is_it_good_enough: "is-it-good-enough.md",
    publish: "publish.md",
    timed_run_a_campaign: "run-a-campaign.md",
    watch_every_night: "watch-every-night.md",
}

#[test]
fn every_guide_has_a_test() {
    let pages = pages_below("docs/guides");
    let names = pages.iter().map(|page| page.file_name().unwrap().to_str().unwrap());
    assert_eq!(Vec::from_iter(names), TESTED_PAGES);
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let link = Regex::new(r"\]\(([^)#\s]*)(?:#([^)\s]*))?\)").unwrap();
    let (mut links, mut broken) = (0, Vec::new());
    for page in pages_below("docs").into_iter().chain([repository("README.md")]) {
        let prose = Markdown::read(&page).prose;
        for found in link.captures_iter(&prose).filter(|found| !found[1].contains("://")) {
            let target = match &found[1] {
                "" => page.clone(),
                path => page.parent().unwrap().join(path),
            };
            let has_anchor = |anchor: &str| anchors(&target).iter().any(|name| name == anchor);
            if !(target.exists() && found.get(2).is_none_or(|anchor| has_anchor(anchor.as_str()))) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            links += 1;
        }
    }
    assert!(links > 0, "no link was found");
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

/// The Markdown files in a folder of the repository and its subfolders, sorted by name.
fn pages_below(folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(repository(folder)).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let mut title = heading.trim_start_matches('#').trim().to_lowercase();
        title.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        title.replace(' ', "-")
    };
    Markdown::read(page).prose.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

struct Markdown {
    /// All the text outside the fenced blocks.
    prose: String,
    blocks: Vec<Block>,
}

struct Block {
    /// The text between the previous block and this one, as one line.
    introduction: String,
    /// The words after the opening fence.
    kind: String,
    content: String,
}

impl Markdown {
    fn read(page: &Path) -> Self {
        Self::parse(&fs::read_to_string(page).unwrap())
    }

    fn parse(text: &str) -> Self {
        let (mut prose, mut blocks) = (String::new(), Vec::new());
        let mut parts = text.split("\n```");
        while let Some(before) = parts.next() {
            prose += before;
            if let Some(block) = parts.next() {
                let (kind, content) = block.split_once('\n').expect("a fenced block is empty");
                blocks.push(Block {
                    introduction: before.replace('\n', " "),
                    kind: kind.to_owned(),
                    content: format!("{content}\n"),
                });
            }
        }
        Self { prose, blocks }
    }
}

fn check_guide(page: &str) {
    let text = fs::read_to_string(repository("docs/guides").join(page)).unwrap();
    // A busy machine can make a measurement invalid, so the guides that measure run alone.
    if text.contains("```text measured") { timed(|| follow(&text)) } else { follow(&text) }
}

fn follow(text: &str) {
    // The port that `view` takes unless it is given one.
    const VIEW_PORT: &str = "8787";
    let text =
        text.replace("\nservescope view ", &format!("\nservescope view --port {VIEW_PORT} "));

    let mut reader = Reader::new();
    let mut output = None;
    for block in Markdown::parse(&with_free_ports(&text)).blocks {
        let last_output = || output.as_deref().expect("no command comes before this output");
        match &*block.kind {
            "sh" => {
                output =
                    Some(commands(&block).iter().map(|line| reader.run(line)).collect::<String>())
            }
            "sh needs-server" => commands(&block).iter().for_each(|line| reader.check_flags(line)),
            "text" => assert_quotes(last_output(), &block.content, Figures::Exact),
            "text measured" => assert_quotes(last_output(), &block.content, Figures::Any),
            _ => reader.save(&block),
        }
    }
    assert!(output.is_some(), "the guide has no command to run");
}

/// Replaces each port that a guide names, so that the test meets only servers that it started.
fn with_free_ports(text: &str) -> String {
    let mut replacements = HashMap::new();
    let port = Regex::new(r"(127\.0\.0\.1:|localhost:|--port )(\d+)").unwrap();
    let replace = |found: &Captures| {
        let free = replacements.entry(found[2].to_owned()).or_insert_with(free_port);
        format!("{}{free}", &found[1])
    };
    port.replace_all(text, replace).into_owned()
}

/// A block's commands, each joined into one line.
fn commands(block: &Block) -> Vec<String> {
    let joined = block.content.replace("\\\n", "");
    let lines = joined.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(str::to_owned).collect()
}

/// Someone who follows a guide in a fresh clone, with `servescope` on their path.
struct Reader {
    /// The commands that keep running, as they would in another terminal.
    servers: Vec<Process>,
    workspace: Workspace,
}

impl Reader {
    fn new() -> Self {
        let workspace = Workspace::new();
        for example in fs::read_dir(repository("public/examples")).unwrap() {
            let example = example.unwrap();
            let name = format!("public/examples/{}", example.file_name().display());
            workspace.write(&name, fs::read(example.path()).unwrap());
        }
        const NIGHTS: &str = "docs/examples/nights.csv";
        workspace.write(NIGHTS, fs::read(repository(NIGHTS)).unwrap());
        Self { servers: Vec::new(), workspace }
    }

    /// Returns what a terminal would show: both output streams together.
    fn run(&mut self, line: &str) -> String {
        let terminal = self.workspace.path(&format!("terminal-{}.txt", self.servers.len()));
        let shown = || fs::read_to_string(&terminal).unwrap();
        let mut process = Process::start(&mut self.shell(line, File::create(&terminal).unwrap()));
        if ["servescope simulate", "servescope view"].iter().any(|name| line.starts_with(name)) {
            let address = Regex::new(r"(?m)^http://\S+\n").unwrap();
            wait_until(&format!("`{line}` prints its address"), || address.is_match(&shown()));
            self.servers.push(process);
        } else {
            let stated =
                line.split_once("# exits with ").map(|(_, status)| status.parse().unwrap());
            assert_eq!(process.wait(), Some(stated.unwrap_or(0)), "{line}\n{}", shown());
        }
        shown()
    }

    fn shell(&self, line: &str, terminal: File) -> Command {
        let binaries = Path::new(SERVESCOPE).parent().unwrap().display();
        let mut shell = Command::new("bash");
        shell.args(["-c", line]).current_dir(self.workspace.path("."));
        shell.env("PATH", format!("{binaries}:{}", std::env::var("PATH").unwrap()));
        shell.env_remove("OPENAI_API_KEY").env_remove("SERVESCOPE_API_KEY");
        shell.stdout(terminal.try_clone().unwrap()).stderr(terminal);
        shell
    }

    fn check_flags(&self, line: &str) {
        let words = Vec::from_iter(line.split_whitespace());
        let ["servescope", subcommand, arguments @ ..] = &words[..] else { return };
        let help = self.workspace.run(&format!("{subcommand} --help")).stdout;
        for flag in arguments.iter().filter(|word| word.starts_with("--")) {
            let defines_it = |line: &str| line.split_whitespace().next() == Some(*flag);
            assert!(help.lines().any(defines_it), "`{subcommand}` has no flag {flag}");
        }
    }

    fn save(&self, block: &Block) {
        let instruction =
            Regex::new(r"(Save this as|Add this to the end of) `([^`]+)`: *$").unwrap();
        let Some(found) = instruction.captures(&block.introduction) else {
            panic!("the guide does not say what to do with this block:\n{}", block.content);
        };
        let mut content =
            if found[1].starts_with("Add") { self.workspace.read(&found[2]) } else { Vec::new() };
        content.extend(block.content.bytes());
        self.workspace.write(&found[2], content);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Figures {
    Exact,
    Any,
}

/// Each passage of the quotation must be in the output without a gap, and in the same order.
fn assert_quotes(output: &str, quotation: &str, figures: Figures) {
    let (printed, quoted) =
        (comparable_lines(output, figures), comparable_lines(quotation, figures));
    let mut rest = &printed[..];
    for passage in quoted.split(|line| line == "…") {
        let Some(start) = rest.windows(passage.len()).position(|lines| lines == passage) else {
            panic!("the guide quotes:\n{}\n\nbut the output is:\n{output}", passage.join("\n"));
        };
        rest = &rest[start + passage.len()..];
    }
}

/// Leaves out empty lines, rules and padding, because a table's width depends on its figures.
fn comparable_lines(text: &str, figures: Figures) -> Vec<String> {
    let comparable = |line: &str| {
        let words = line.trim_matches('─').split_whitespace().map(|word| {
            // The guide's ports were replaced, but not the one in a command that `plan` suggests.
            let word = if word.starts_with("http://") {
                word.trim_end_matches(char::is_numeric)
            } else {
                word
            };
            let is_number =
                word.replace([',', '%', '('], "").parse::<f64>().is_ok_and(f64::is_finite);
            if is_number && figures == Figures::Any { "NUMBER" } else { word }
        });
        Vec::from_iter(words).join(" ")
    };
    text.lines().map(comparable).filter(|line| !line.is_empty()).collect()
}
