//! Campaigns that are read from real files and run on a fake host.

mod fake_host;
mod resume_keys;
mod running;
mod tuning;
