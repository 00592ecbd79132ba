//! A launch command: where the server's own arguments begin in it, and what must stay private.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use servescope_results::{Field, Record};

use super::arguments::{self, Argument};
use super::container::{self, Container};
use super::flags;
use super::shell::{self, flat};
use crate::backends::{self, Backend};
use crate::redact::recorded::model_name;

/// An edit of such a file is an edit of the command that names it.
const SCRIPT_ENDINGS: [&str; 4] = [".sh", ".py", ".yaml", ".yml"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LaunchCommand {
    /// The program first. Never empty.
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Default)]
struct Parts {
    container: Option<Container>,
    backend: Option<&'static Backend>,
    /// Only the first server's arguments are read.
    has_more_servers: bool,
    variables: Vec<Argument>,
    arguments: Vec<Argument>,
}

fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or(path)
}

impl LaunchCommand {
    fn parts(&self) -> Parts {
        let words = flat(&self.words);
        let mut parts = Parts::default();
        parts
            .variables
            .extend(self.env.iter().map(|(name, value)| Argument::variable(name, value)));
        let is_container_run =
            |pair: &[String]| container::TOOLS.contains(&file_name(&pair[0])) && pair[1] == "run";
        let rest = match words.windows(2).position(is_container_run) {
            Some(at) => {
                let (mut container, rest) = Container::parse(&words[at], &words[at + 2..]);
                parts.variables.append(&mut container.variables);
                parts.container = Some(container);
                rest
            }
            None => &words[..],
        };
        // An environment or a folder may have the server's name too: `conda run -n vllm vllm serve`.
        let is_server = |at: &usize| {
            let name = file_name(&rest[*at]);
            backends::launch_syntaxes().any(|syntax| syntax.programs.contains(&name))
                && (name.contains(['.', '-'])
                    || rest.get(at + 1).is_some_and(|next| next == "serve"))
        };
        // Without arguments, the name may be another command's: `pgrep llama-server; …`.
        let has_arguments =
            |at: &usize| rest.get(at + 1).is_some_and(|next| !shell::is_operator(next));
        let mut started = (0..rest.len()).filter(is_server).filter(has_arguments);
        let server = started.next().or_else(|| (0..rest.len()).find(is_server));
        parts.has_more_servers = started.next().is_some();
        let image = parts.container.as_ref().and_then(|container| container.image.as_deref());
        let name = server.map(|at| file_name(&rest[at])).or(image).unwrap_or_default();
        let is_named =
            |backend: &&Backend| backend.launch.name_parts.iter().any(|part| name.contains(part));
        parts.backend = backends::ALL.iter().copied().find(is_named);
        let start =
            server.map_or(usize::from(parts.container.is_none()), |at| at + 1).min(rest.len());
        parts.variables.extend(rest[..start].iter().filter_map(|word| Argument::assignment(word)));
        // Of an unknown program, it is not known which of a script's commands it is.
        let length =
            rest[start..].iter().position(|word| server.is_some() && shell::is_operator(word));
        parts.arguments = arguments::parse(
            &rest[start..length.map_or(rest.len(), |length| start + length)],
            parts.backend,
        );
        if server.is_none() && parts.container.is_none() {
            // The first words of an unknown program name no model.
            parts.arguments[0].values.clear();
        }
        parts
    }

    /// The columns that the command fills. The server's own word replaces them.
    pub fn columns(&self) -> Record {
        let Parts { container, variables, arguments, has_more_servers, .. } = self.parts();
        let shown: Vec<String> =
            variables.iter().chain(&arguments).filter_map(Argument::shown).collect();
        let mut columns = flags::settings(&arguments);
        if has_more_servers {
            columns = columns.with(Field::GpusUnknown, true).with(Field::Gpus, None::<i64>);
        }
        columns
            .with(
                Field::Image,
                container.as_ref().and_then(|container| container.image.as_deref().map(file_name)),
            )
            .with(Field::ServerArgs, (!shown.is_empty()).then(|| shown.join(" ")))
    }

    /// The name that the server will probably give its model.
    pub fn model(&self) -> Option<String> {
        let Parts { backend, arguments, .. } = self.parts();
        let model = arguments::alias(&arguments).or_else(|| arguments::checkpoint(&arguments))?;
        // An address may hold a key, so it is never kept in full.
        let is_named_in_full = backend.is_some_and(|backend| backend.launch.names_model_by_path)
            && !model.contains("://");
        Some(if is_named_in_full { model.to_owned() } else { model_name(model) })
    }

    /// Where an alias hides which checkpoint is served.
    pub fn hidden_checkpoint(&self) -> Option<String> {
        let arguments = self.parts().arguments;
        arguments::alias(&arguments).and(arguments::checkpoint(&arguments)).map(model_name)
    }

    pub fn value_of(&self, flag: &str) -> Option<String> {
        arguments::value_of(&self.parts().arguments, flag).map(str::to_owned)
    }

    /// The key that the server will ask for.
    pub fn api_key(&self) -> Option<String> {
        let Parts { backend, variables, arguments, .. } = self.parts();
        let in_environment = |server: &&Backend| {
            let name = server.launch.key_variable?;
            let given = arguments::value_of(&variables, name).map(str::to_owned);
            match backend {
                // The server inherits our environment.
                Some(backend) if backend.key == server.key => {
                    given.or_else(|| std::env::var(name).ok())
                }
                Some(_) => None,
                // A script may start any server, so only a key that was set for it counts.
                None => given,
            }
        };
        let key = arguments::value_of(&arguments, "--api-key").map(str::to_owned);
        key.or_else(|| backends::ALL.iter().find_map(in_environment)).filter(|key| !key.is_empty())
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
        let stop = [tool, "stop".to_owned(), name.filter(|name| !name.contains('$'))?];
        shell::in_same_place(&self.words, &stop)
    }

    /// What a message must not repeat, the longest first. The server gets our environment too.
    pub fn secrets(&self) -> Vec<String> {
        let (words, Parts { variables, arguments, .. }) = (flat(&self.words), self.parts());
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| Some(Argument::variable(name.to_str()?, value.to_str()?)));
        let assigned = words.iter().filter_map(|word| Argument::assignment(word));
        let elsewhere = inherited.chain(assigned).chain(arguments::parse(&words, None));
        let all =
            variables.into_iter().chain(arguments).chain(elsewhere.filter(Argument::is_secret));
        let mut secrets = Vec::from_iter(all.flat_map(|argument| argument.private_values()));
        // Hiding every "1" would garble messages and protect nothing.
        secrets.retain(|secret| secret.len() > 3);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets
    }

    /// Equal for two commands that start the same deployment, whatever their keys and addresses.
    pub fn identity(&self) -> Vec<String> {
        let variables = self.env.iter().map(|(name, value)| format!("{name}={value}"));
        arguments::without_private(variables.chain(flat(&self.words)).collect())
    }

    /// The scripts and settings files that it names, also in a `--config=FILE` or a `-v FILE:PATH`.
    pub fn scripts(&self) -> Vec<String> {
        let words = flat(&self.words);
        let names = words.iter().flat_map(|word| word.split(['=', ':', ',']));
        let scripts =
            names.filter(|name| SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending)));
        scripts.filter(|name| !shell::is_written_to(&words, name)).map(str::to_owned).collect()
    }

    /// The `backend` column, for a server that never comes to tell.
    pub fn backend(&self) -> Option<&'static str> {
        self.parts().backend.map(|backend| backend.key)
    }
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
                .all(|key| command.secrets().contains(&(*key).into()))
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
        assert_eq!(identity("--api-key 4 -tp 4"), identity("-tp 4"));
        assert_ne!(identity("-tp 4"), identity("-tp 8"));
        let threshold = |tokens| identity(&format!("--long-prefill-token-threshold {tokens}"));
        assert_ne!(threshold(2048), threshold(4096));
    }

    #[test]
    fn no_spelling_of_a_command_publishes_its_key() {
        for line in [
            "docker run -p80:80 -eHF_TOKEN=hush-a -itv /a:/b vllm-openai:v1 m -tp 4",
            "docker run --new-switch -e HF_TOKEN=hush-a vllm serve m -tp 4",
            "bash -euc 'MY_CRED=hush-a vllm serve m -tp 4'",
            r#"ssh node "bash -c 'vllm serve m -tp 4 --api-key hush-a'""#,
            "llama-server --api-key -hush-a -tp 4",
            "vllm serve m --api-k -hush-a -tp 4",
            "sh -c 'export HF_TOKEN=hush-a; vllm serve m -tp 4; echo over'",
            "sh -c '[ -d /srv ] && vllm serve m --api-key ${KEY:-hush-a} -tp 4 2>log'",
            "vllm serve m --lora-modules a=x b=hush-a -tp 4",
        ] {
            let [image, arguments, tp] =
                &columns(line, &[Field::Image, Field::ServerArgs, Field::Tp])[..]
            else {
                panic!()
            };
            assert!(!image.contains("hush") && !arguments.contains("hush") && tp == "4", "{line}");
            assert!(
                command(line).secrets().iter().any(|secret| secret.ends_with("hush-a")),
                "{line}"
            );
        }
    }

    #[test]
    fn the_servers_key_is_found_in_its_flags_or_its_environment() {
        for line in [
            "env VLLM_API_KEY=other vllm serve m --api-k hush",
            "docker run -e VLLM_API_KEY=hush vllm/vllm-openai:v1 m",
            "sh -c 'VLLM_API_KEY=other LLAMA_API_KEY=hush llama-server -m a.gguf'",
        ] {
            assert_eq!(command(line).api_key().as_deref(), Some("hush"), "{line}");
        }
        let env = BTreeMap::from([("VLLM_API_KEY".to_owned(), "hush".to_owned())]);
        for line in ["vllm serve m", "./serve.sh", "docker run -e VLLM_API_KEY vllm-openai m"] {
            let command = LaunchCommand { env: env.clone(), ..command(line) };
            assert_eq!(command.api_key().as_deref(), Some("hush"), "{line}");
        }
    }

    #[test]
    fn a_server_that_never_starts_has_the_model_that_it_would_have_listed() {
        for (line, model) in [
            ("vllm serve /models/llama", "/models/llama"),
            ("vllm serve s3://bucket/llama?key=hush", "llama"),
            ("llama-server -m /models/llama.gguf", "llama.gguf"),
        ] {
            assert_eq!(command(line).model().unwrap(), model);
        }
    }

    /// The resume keys in stored results were made from these words.
    #[test]
    fn a_commands_identity_keeps_its_flags_as_they_were_written() {
        let command = command("vllm serve m -q fp8 --tensor_par=4 -sc.method mtp -pcp 2");
        assert_eq!(command.identity(), command.words);
    }

    #[test]
    fn a_container_on_another_machine_is_stopped_there() {
        let remote =
            command("ssh node 'cd /srv && sudo docker run --name bench lmsysorg/sglang:v1'");
        assert_eq!(remote.container_stop().unwrap(), ["ssh", "node", "sudo docker stop bench"]);
        assert_eq!(remote.backend(), Some("sglang"));
        let stop = |script| command(&format!("sh -c '{script}'")).container_stop();
        assert_eq!(
            stop("cd /srv; ssh node sudo -E docker run --name bench -e A=$A image").unwrap(),
            ["sh", "-c", "ssh node sudo -E docker stop bench"]
        );
        assert_eq!(stop("ssh $NODE docker run --name bench image"), None);
    }

    #[test]
    fn a_file_that_the_command_writes_is_none_of_its_scripts() {
        let command =
            command("sh -c 'echo a: 1 >made.yml && ./first.sh; vllm serve m --config=made.yml'");
        assert_eq!(command.scripts(), ["./first.sh"]);
    }
}
