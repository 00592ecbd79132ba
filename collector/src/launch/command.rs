//! A launch command: where the server's own arguments begin in it, and what must stay private.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use servescope_results::{Field, Record};

use super::arguments::{self, Argument};

/// The last word before a server's own arguments, or before its `serve`.
const SERVERS: [&str; 6] = [
    "vllm",
    "vllm.entrypoints.openai.api_server",
    "sglang",
    "sglang.launch_server",
    "trtllm-serve",
    "llama-server",
];
const CONTAINER_TOOLS: [&str; 3] = ["docker", "podman", "nerdctl"];
/// The long options of `docker run` that take no value.
const CONTAINER_SWITCHES: [&str; 14] = [
    "--rm",
    "--detach",
    "--init",
    "--interactive",
    "--tty",
    "--privileged",
    "--read-only",
    "--quiet",
    "--publish-all",
    "--no-healthcheck",
    "--oom-kill-disable",
    "--sig-proxy",
    "--replace",
    "--use-api-socket",
];
/// And the short ones, which may be joined: `-dit`.
const CONTAINER_LETTERS: &str = "-ditPq";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LaunchCommand {
    /// The program first. Never empty.
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Default)]
struct Container {
    tool: String,
    name: Option<String>,
    image: String,
    is_detached: bool,
}

#[derive(Default)]
struct Parts {
    container: Option<Container>,
    variables: Vec<Argument>,
    arguments: Vec<Argument>,
}

fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

impl LaunchCommand {
    /// With the script of an `sh -c` split into its words.
    fn flat_words(&self) -> Vec<String> {
        let split = |(at, word): (usize, &String)| {
            let is_script = at > 0 && ["-c", "-lc", "-ec"].contains(&&*self.words[at - 1]);
            let plainly = || word.split_whitespace().map(str::to_owned).collect();
            if is_script { shlex::split(word).unwrap_or_else(plainly) } else { vec![word.clone()] }
        };
        self.words.iter().enumerate().flat_map(split).collect()
    }

    fn parts(&self) -> Parts {
        let words = self.flat_words();
        let mut parts = Parts::default();
        parts
            .variables
            .extend(self.env.iter().map(|(name, value)| Argument::variable(name, value)));
        let is_container_run =
            |pair: &[String]| CONTAINER_TOOLS.contains(&file_name(&pair[0])) && pair[1] == "run";
        let rest = match words.windows(2).position(is_container_run) {
            Some(at) => parts.take_container(&words[at], &words[at + 2..]),
            None => &words[..],
        };
        // An environment or a folder may have the server's name too: `conda run -n vllm vllm serve`.
        let is_server = |at: &usize| {
            let name = file_name(&rest[*at]);
            SERVERS.contains(&name)
                && (name.contains(['.', '-'])
                    || rest.get(at + 1).is_some_and(|next| next == "serve"))
        };
        let server = (0..rest.len()).find(is_server);
        let start =
            server.map_or(usize::from(parts.container.is_none()), |at| at + 1).min(rest.len());
        parts.variables.extend(rest[..start].iter().filter_map(|word| Argument::assignment(word)));
        parts.arguments = arguments::parse(&rest[start..]);
        if server.is_none() && parts.container.is_none() {
            // The first words of an unknown program name no model.
            parts.arguments[0].values.clear();
        }
        parts
    }

    /// The columns that the command fills. The server's own word replaces them.
    pub fn columns(&self) -> Record {
        let Parts { container, variables, arguments } = self.parts();
        let shown: Vec<String> =
            variables.iter().chain(&arguments).filter_map(Argument::shown).collect();
        arguments::settings(&arguments)
            .with(Field::Image, container.as_ref().map(|container| file_name(&container.image)))
            .with(Field::ServerArgs, (!shown.is_empty()).then(|| shown.join(" ")))
    }

    /// The name that the server will probably give its model.
    pub fn model(&self) -> Option<String> {
        let arguments = self.parts().arguments;
        arguments::alias(&arguments).or_else(|| arguments::checkpoint(&arguments)).map(public_name)
    }

    /// Where an alias hides which checkpoint is served.
    pub fn hidden_checkpoint(&self) -> Option<String> {
        let arguments = self.parts().arguments;
        arguments::alias(&arguments).and(arguments::checkpoint(&arguments)).map(public_name)
    }

    pub fn value_of(&self, flag: &str) -> Option<String> {
        arguments::value_of(&self.parts().arguments, flag).map(str::to_owned)
    }

    pub fn is_container(&self) -> bool {
        self.parts().container.is_some()
    }

    /// Such a command lasts exactly as long as its server.
    pub fn is_attached_container(&self) -> bool {
        self.parts().container.is_some_and(|container| !container.is_detached)
    }

    /// Killing `docker run` leaves its container running.
    pub fn container_stop(&self) -> Option<Vec<String>> {
        let Container { tool, name, .. } = self.parts().container?;
        // Behind `ssh` or `sudo`, the same words must come first.
        let wrapper = self
            .words
            .iter()
            .position(|word| *word == tool)
            .map_or(&[][..], |at| &self.words[..at]);
        Some(
            [wrapper, &[tool, "stop".to_owned(), name.filter(|name| !name.contains('$'))?]]
                .concat(),
        )
    }

    /// Values under secret names, in the command and its variables.
    fn own_secrets(&self) -> Vec<String> {
        let words = self.flat_words();
        let assigned = words.iter().filter_map(|word| Argument::assignment(word));
        secret_values(
            self.parts().variables.into_iter().chain(assigned).chain(arguments::parse(&words)),
        )
    }

    /// With those in our environment, which the server gets too.
    pub fn secrets(&self) -> Vec<String> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some(Argument::variable(name.to_str()?, value.to_str()?)));
        let mut secrets = [self.own_secrets(), secret_values(inherited)].concat();
        // Hiding every "1" would garble messages and protect nothing.
        secrets.retain(|secret| secret.len() > 3);
        secrets
    }

    /// Equal for two commands that start the same deployment, whatever their keys and addresses.
    pub fn identity(&self) -> Vec<String> {
        let variables = self.env.iter().map(|(name, value)| format!("{name}={value}"));
        let secrets = self.own_secrets();
        let (mut kept, mut follows_address) = (Vec::new(), false);
        for word in variables.chain(self.flat_words()) {
            let (name, value) = word.split_once('=').unwrap_or(("", &word));
            let is_address = |flag: &str| ["--host", "--port"].contains(&flag);
            let is_private =
                follows_address || is_address(name) || secrets.iter().any(|own| own == value);
            follows_address = is_address(&word);
            kept.push(if is_private { name.to_owned() } else { word });
        }
        kept
    }
}

fn secret_values(arguments: impl Iterator<Item = Argument>) -> Vec<String> {
    arguments.filter(Argument::is_secret).flat_map(|argument| argument.values).collect()
}

impl Parts {
    /// From after `docker run`. Gives the words after the image.
    fn take_container<'a>(&mut self, tool: &str, mut words: &'a [String]) -> &'a [String] {
        let mut container = Container { tool: tool.to_owned(), ..Container::default() };
        while let [word, rest @ ..] = words {
            words = rest;
            if !word.starts_with('-') {
                container.image.clone_from(word);
                break;
            }
            let is_letters = word.chars().all(|c| CONTAINER_LETTERS.contains(c));
            container.is_detached |= word == "--detach" || (is_letters && word.contains('d'));
            if is_letters || CONTAINER_SWITCHES.contains(&&**word) {
                continue;
            }
            let (option, value) = match word.split_once('=') {
                Some(joined) => joined,
                None => (&**word, words.split_off_first().map_or("", String::as_str)),
            };
            match option {
                "--name" => container.name = Some(value.to_owned()),
                "-e" | "--env" => self.variables.extend(Argument::assignment(value)),
                _ => {}
            }
        }
        self.container = Some(container);
        words
    }
}

/// A hub's `org/model` as it is, and only the last part of a path or an address.
fn public_name(model: &str) -> String {
    let is_path = model.starts_with(['/', '.', '~'])
        || model.matches('/').count() > 1
        || model.ends_with(".gguf");
    let name = if is_path { file_name(model) } else { model };
    name.split('?').next().unwrap_or(name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(line: &str) -> LaunchCommand {
        LaunchCommand { words: shlex::split(line).unwrap(), env: BTreeMap::new() }
    }

    fn columns(line: &str, fields: &[Field]) -> Vec<String> {
        let columns = command(line).columns();
        fields.iter().map(|&field| columns.get(field).to_string()).collect()
    }

    #[test]
    fn a_containers_own_options_are_not_the_servers() {
        let line = r#"sudo docker run --rm -it --gpus all --name bench -p 8000:8000 -e HF_TOKEN=hf_hush -e VLLM_X=1
            registry.example/vllm/vllm-openai:v0.33.0 /models/fp8 --served-model-name big -tp 4 -dp=2 -ep
            --no-enable-prefix-caching --api-key hush-a hush-b --speculative-config '{"method": "mtp", "num_speculative_tokens": 2}'"#;
        let fields = [
            Field::Tp,
            Field::Dp,
            Field::Ep,
            Field::PrefixCaching,
            Field::SpecDecoding,
            Field::Image,
        ];
        assert_eq!(columns(line, &fields), ["4", "2", "8", "no", "mtp", "vllm-openai:v0.33.0"]);
        assert_eq!(
            columns(line, &[Field::ServerArgs]),
            [
                r#"VLLM_X=1 -tp 4 -dp 2 -ep --no-enable-prefix-caching --speculative-config {"method":"mtp","num_speculative_tokens":2}"#
            ]
        );
        let command = command(line);
        assert_eq!(command.container_stop().unwrap(), ["sudo", "docker", "stop", "bench"]);
        assert_eq!(
            (command.model().unwrap(), command.hidden_checkpoint().unwrap()),
            ("big".into(), "fp8".into())
        );
        assert!(
            ["hf_hush", "hush-a", "hush-b"]
                .iter()
                .all(|own| command.secrets().contains(&(*own).into()))
        );
    }

    #[test]
    fn each_backends_spelling_is_read_behind_a_wrapper_or_a_shell() {
        let fields = [
            Field::Tp,
            Field::Gpus,
            Field::MaxSeqLen,
            Field::ChunkedPrefill,
            Field::KvQuantization,
        ];
        for (line, expected) in [
            (
                "srun -c 8 --gpus 8 trtllm-serve org/m --tp_size 8 --max_seq_len 9000 --enable_chunked_prefill",
                ["8", "", "9000", "yes", ""],
            ),
            (
                "bash -c 'X=1 python3 -m sglang.launch_server --tp 8 --dp 8 --enable-dp-attention --chunked-prefill-size -1'",
                ["8", "8", "", "no", ""],
            ),
            ("/opt/bin/llama-server -m a.gguf -c 8192 -ctk q8_0", ["", "", "", "", "q8_0"]),
        ] {
            assert_eq!(columns(line, &fields), expected, "{line}");
        }
    }

    #[test]
    fn text_under_an_unknown_name_is_hidden_and_still_tells_two_commands_apart() {
        let [one, other] = ["hunter2", "hunter3"].map(|text| {
            columns(&format!("vllm serve m --pw {text} --block-size 16"), &[Field::ServerArgs])
                .concat()
        });
        assert!(
            one != other && !one.contains("hunter") && one.ends_with("--block-size 16"),
            "{one}"
        );
    }

    #[test]
    fn a_new_key_or_port_is_the_same_deployment() {
        let identity = |more: &str| command(&format!("vllm serve m {more}")).identity();
        assert_eq!(
            identity("--port 8000 --api-key=hush-a"),
            identity("--port 8001 --api-key=hush-b")
        );
        assert_ne!(identity("-tp 4"), identity("-tp 8"));
    }
}
