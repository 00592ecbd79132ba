//! End-to-end tests: the real binary, a real browser and a real inference server.
//! `scripts/check` installs what they need.

mod answers;
mod campaign_files;
mod campaigns;
mod dashboard;
mod faults;
mod files;
mod gpus;
mod imports;
mod llama_cpp;
mod metrics;
mod preflight;
mod reads;
mod requests;
mod run;
mod searches;
mod shards;
mod site;
mod support;
mod views;
mod workloads;
