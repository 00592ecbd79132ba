//! Makes a flag of each option of a run, and a [`RunSpec`] of the flags that were given.

use clap::builder::{PossibleValue, PossibleValuesParser, ValueParser};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};

use super::help::{self, Help};
use crate::engine::RunSpec;
use crate::engine::spec::{Form, RunOption, Topic, rules};

/// The group of arguments that say what to ask: the sources of prompts, and the campaign.
pub const SOURCE_GROUP: &str = "source";
/// The argument that stands in for all of these flags.
const CAMPAIGN: &str = "campaign";

/// Each topic's heading in the help. Its flags also form a group of that name.
const HEADINGS: [(Topic, &str); 6] = [
    (Topic::Workload, "Workload"),
    (Topic::Load, "Load"),
    (Topic::Quality, "Answers"),
    (Topic::Server, "Server"),
    (Topic::Monitoring, "Monitoring"),
    (Topic::Labels, "Labels"),
];

/// The groups of flags that a campaign has in its file.
pub fn groups() -> impl Iterator<Item = &'static str> {
    HEADINGS.into_iter().map(|(_, heading)| heading)
}

/// The flags of `run` that a campaign has as keys. Each one's id is its key.
pub struct SpecFlags(pub RunSpec);

impl clap::Args for SpecFlags {
    fn augment_args(command: Command) -> Command {
        command
            .groups(groups().map(|name| ArgGroup::new(name).multiple(true)))
            .group(ArgGroup::new(SOURCE_GROUP).required(true))
            .args(RunOption::ALL.iter().map(|&option| with_rules(flag(option), option)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SpecFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(RunSpec::default());
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for &option in RunOption::ALL {
            if matches.value_source(option.key()) == Some(ValueSource::CommandLine) {
                for value in matches.get_raw(option.key()).into_iter().flatten() {
                    (self.0.set(option, value)).map_err(|why| {
                        clap::Error::raw(clap::error::ErrorKind::ValueValidation, why)
                    })?;
                }
            }
        }
        Ok(())
    }
}

fn flag(option: RunOption) -> Arg {
    let Help { value_name, default, text } = help::of(option);
    // clap keeps names for as long as the program runs.
    let mut flag = Arg::new(option.key()).long(&*option.key().replace('_', "-").leak());
    if let Some(&(_, heading)) = HEADINGS.iter().find(|(topic, _)| *topic == option.topic()) {
        flag = flag.help_heading(heading).group(heading);
    }
    if !text.is_empty() {
        flag = flag.help(text);
    }
    if option == RunOption::Prompts {
        flag = flag.alias("dataset");
    }
    let flag = match option.form() {
        Form::Switch => return flag.action(ArgAction::SetTrue),
        Form::Single | Form::File => flag.action(ArgAction::Set),
        Form::List => flag.action(ArgAction::Append).value_delimiter(','),
        Form::Repeated => flag.action(ArgAction::Append),
    };
    flag.value_name(value_name).default_values(default).value_parser(checker(option))
}

/// Refuses a bad value as soon as it is met, so that the error names its flag.
fn checker(option: RunOption) -> ValueParser {
    let with_help = |name| PossibleValue::new(name).help(help::of_choice(option, name));
    match option.choices() {
        Some(names) => PossibleValuesParser::new(names.into_iter().map(with_help)).into(),
        None if option.form() == Form::File => ValueParser::path_buf(),
        None => ValueParser::new(move |text: &str| RunSpec::default().set(option, text)),
    }
}

/// Tells clap the rules of a run that concern this option.
fn with_rules(mut flag: Arg, option: RunOption) -> Arg {
    let ids = |options: &'static [RunOption]| options.iter().map(|option| option.key());
    if option == RunOption::Url {
        flag = flag.required_unless_present(CAMPAIGN).conflicts_with(CAMPAIGN);
    }
    if rules::PROMPT_SOURCES.contains(&option) {
        flag = flag.group(SOURCE_GROUP);
    }
    for &(_, excluded) in rules::CONFLICTS.iter().filter(|rule| rule.0 == option) {
        flag = flag.conflicts_with_all(ids(excluded));
    }
    for (_, required) in rules::REQUIREMENTS.iter().filter(|rule| rule.0 == option) {
        flag = flag.requires(required.key());
    }
    for ways in rules::NEEDED_WITHOUT_TRACE.iter().filter(|ways| ways[0] == option) {
        flag = flag
            .required_unless_present_any(ids(&ways[1..]).chain([RunOption::Trace.key(), CAMPAIGN]));
    }
    flag
}
