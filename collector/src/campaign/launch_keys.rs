//! The keys of a deployment that say how to start and stop it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use super::document::{Key, Mistake, Section, text};
use crate::campaign::launch::{self, Launch, LaunchCommand};
use crate::engine::spec::{LaunchFacts, values};

/// A large model takes a quarter of an hour to load and compile.
const STARTUP_TIMEOUT: Duration = Duration::from_secs(30 * 60);
const SHELL_OPERATORS: [&str; 8] = ["|", "||", "&", "&&", ";", ">", ">>", "2>&1"];

/// `None` for a server that is running already.
pub fn read(
    deployment: &Section,
    defaults: &Section,
    address: (String, u16),
    folder: &Path,
) -> Result<Option<Launch>, Mistake> {
    let Some(launch) = deployment.get("launch") else {
        let needless =
            ["env", "stop", "startup_timeout"].iter().find_map(|name| deployment.get(name));
        return needless
            .map_or(Ok(None), |key| Err(key.mistake("this needs a launch command beside it")));
    };
    let mut env = BTreeMap::new();
    for key in [defaults, deployment].iter().filter_map(|section| section.get("env")) {
        let pairs = key
            .value
            .as_object()
            .filter(|pairs| pairs.keys().all(|name| !name.is_empty() && !name.contains('=')));
        let pairs = pairs.ok_or_else(|| key.mistake(r#"write a table: { NAME = "value" }"#))?;
        env.extend(pairs.iter().map(|(name, value)| (name.clone(), text(value))));
    }
    let timeout = deployment.get("startup_timeout").or(defaults.get("startup_timeout"));
    let timeout = timeout
        .map(|key| values::positive_duration(&text(&key.value)).map_err(|why| key.mistake(why)));
    let command = LaunchCommand { words: words(launch)?, env };
    Ok(Some(Launch {
        stop: deployment.get("stop").map(words).transpose()?.or_else(|| command.container_stop()),
        command,
        folder: folder.to_owned(),
        address,
        startup_timeout: timeout.transpose()?.unwrap_or(STARTUP_TIMEOUT),
    }))
}

/// What the engine is to know of a launch command.
pub fn facts(command: &LaunchCommand) -> LaunchFacts {
    LaunchFacts {
        columns: command.columns(),
        hidden_checkpoint: command.hidden_checkpoint(),
        api_key: command.api_key(),
        secrets: command.secrets(),
    }
}

/// A list of words, or a text to split as a shell would. No shell runs it.
fn words(key: &Key) -> Result<Vec<String>, Mistake> {
    let words: Vec<String> = match &key.value {
        Value::Array(words) => words.iter().map(text).collect(),
        Value::String(line) => {
            let words =
                shlex::split(&line.replace("\\\r\n", " ").replace("\\\n", " ").replace('\r', ""));
            let words = words.ok_or_else(|| key.mistake("a quote is not closed"))?;
            let needs_shell =
                |word: &String| SHELL_OPERATORS.contains(&&**word) || word.starts_with("~/");
            let runs_shell = launch::runs_script(&words);
            if words.iter().any(needs_shell) || (line.contains('$') && !runs_shell) {
                return Err(key.mistake(
                    r#"no shell runs this. For $NAME, ~, pipes or &&, write ["sh", "-c", "…"]"#,
                ));
            }
            words
        }
        _ => Vec::new(),
    };
    match words.first() {
        Some(program) if program.contains('=') && !program.contains('/') => {
            Err(key.mistake("put variables in env = { NAME = \"value\" }"))
        }
        Some(program) if !program.is_empty() => Ok(words),
        _ => Err(key.mistake(r#"write a command: ["vllm", "serve", "MODEL"]"#)),
    }
}

/// What may well go wrong. None of it stops a campaign, which is often checked on another machine.
pub fn doubts(launch: &Launch) -> Vec<String> {
    let (command, mut doubts) = (&launch.command, Vec::new());
    let path = command
        .env
        .get("PATH")
        .map(Into::into)
        .or_else(|| std::env::var_os("PATH"))
        .unwrap_or_default();
    let is_found = |program: &str| match program.contains('/') {
        true => launch.folder.join(program).is_file(),
        false => std::env::split_paths(&path).any(|folder| folder.join(program).is_file()),
    };
    for words in
        [&command.words].into_iter().chain(&launch.stop).filter(|words| !is_found(&words[0]))
    {
        doubts.push(format!("this machine has no program {}", words[0]));
    }
    if command.is_container() && launch.stop.is_none() {
        doubts.push("a container that ignores its signal would be left running. Give it a --name, or add stop".into());
    }
    let port = command.value_of("--port").filter(|_| !command.is_container());
    if let Some(port) =
        port.filter(|port| port.parse().is_ok_and(|port: u16| port != launch.address.1))
    {
        doubts.push(format!(
            "the server is to listen on port {port}, and url has port {}",
            launch.address.1
        ));
    }
    doubts
}
