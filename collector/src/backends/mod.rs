//! The serving software that servescope recognises.
//!
//! Each backend is one file, which fills in a [`Backend`], and one line in [`ALL`]. `tgi.rs` is a
//! short example, and `llama_cpp.rs` one that also has launch flags. The rest of the collector loops
//! over [`ALL`], and never asks which backend it has. `common/` holds the types that the files use.

mod common;
mod dynamo;
mod llama_cpp;
mod ollama;
mod sglang;
pub mod simulator;
mod tensorrt_llm;
mod tgi;
mod vllm;

pub use common::{Backend, CacheBypass, Flags, LaunchSyntax, Metrics, Role, Workers, prometheus};

/// Where two backends could match, the earlier one is taken.
pub static ALL: &[&Backend] = &[
    &simulator::BACKEND,
    &vllm::BACKEND,
    &sglang::BACKEND,
    &tensorrt_llm::BACKEND,
    &dynamo::BACKEND,
    &llama_cpp::BACKEND,
    &tgi::BACKEND,
    &ollama::BACKEND,
];

/// The backend that lists its models as `owned_by` this name.
pub fn owning(owner: &str) -> Option<&'static Backend> {
    ALL.iter().copied().find(|backend| backend.owners.contains(&owner))
}

/// Every backend's metrics. A page is read with all of them, because it may come from a worker
/// behind a gateway, and so from another backend than the one that was recognised.
pub fn metrics() -> impl Iterator<Item = &'static Metrics> {
    ALL.iter().filter_map(|backend| backend.metrics.as_ref())
}

/// Every backend's launch syntax. A command is read with all of them, because a script may start
/// any server.
pub fn launch_syntaxes() -> impl Iterator<Item = &'static LaunchSyntax> {
    ALL.iter().map(|backend| &backend.launch)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_backend_can_be_recognised_and_by_no_name_of_another() {
        let mut taken = HashSet::new();
        for backend in ALL {
            let key = backend.key;
            assert!(!key.is_empty() && !backend.name.is_empty(), "{backend:?}");
            assert!(!backend.owners.is_empty() || backend.signature.is_some(), "{key}");
            let names: HashSet<&str> = backend.owners.iter().copied().chain([key]).collect();
            for name in names {
                assert!(taken.insert(name), "{name} names both {key} and another backend");
            }
        }
    }
}
