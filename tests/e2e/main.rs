//! End-to-end tests: the real binary, a real browser and a real inference server.
//! `scripts/check` installs what they need.

mod answers;
mod campaign_files;
mod campaigns;
mod dashboard;
mod deciding;
mod download;
mod estimates;
mod faults;
mod files;
mod gpus;
mod guides;
mod imports;
mod inputs;
mod like_with_like;
mod llama_cpp;
mod metrics;
mod network;
mod preflight;
mod privacy;
mod prompt_files;
mod reads;
mod recorded_servers;
mod records;
mod release;
mod requests;
mod run;
mod searches;
mod shards;
mod site;
mod steadiness;
mod structure;
mod support;
mod token_times;
mod views;
mod workloads;
