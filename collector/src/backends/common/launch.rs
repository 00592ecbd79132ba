//! How the command that starts a backend is spelt.

use servescope_results::Record;
use servescope_results::model::settings::Setting;

/// What a backend's launch command looks like. Flags are spelt here in full, with `-` for `_`.
#[derive(Debug)]
pub struct LaunchSyntax {
    /// The last word before the server's own arguments, or before its `serve`.
    pub programs: &'static [&'static str],
    /// A program or a container image is this backend if its name holds one of these.
    pub name_parts: &'static [&'static str],
    /// The environment variable in which the server finds its API key, if no flag gives one.
    pub key_variable: Option<&'static str>,

    /// The flags that name the checkpoint to load.
    pub checkpoint_flags: &'static [&'static str],
    /// The flags that give the model another name to be served under.
    pub alias_flags: &'static [&'static str],
    /// Whether a model without such a name is served under its checkpoint's whole path.
    pub names_model_by_path: bool,

    /// The flags whose value is a column's. A switch reads as "true".
    pub settings: &'static [Setting],
    /// Adds the columns that follow from several flags, once all `settings` have been read.
    pub add_derived_settings: fn(&Flags, &mut Record),

    /// Short flags with their full names. They are understood in any command.
    pub short_flags: &'static [(&'static str, &'static str)],
    /// Short flags that mean something else to other programs. They are understood only in a
    /// command that is known to start this backend.
    pub ambiguous_short_flags: &'static [(&'static str, &'static str)],
    /// For a server that takes any unique beginning of a flag: lists of all the flags that are read
    /// besides `settings`.
    pub abbreviated_flags: Option<&'static [&'static [&'static str]]>,
}

impl LaunchSyntax {
    /// Recognises no command and reads no flag.
    pub const UNKNOWN: Self = Self {
        programs: &[],
        name_parts: &[],
        key_variable: None,
        checkpoint_flags: &[],
        alias_flags: &[],
        names_model_by_path: false,
        settings: &[],
        add_derived_settings: |_, _| {},
        short_flags: &[],
        ambiguous_short_flags: &[],
        abbreviated_flags: None,
    };
}

/// A command's flags in order, each by its full name and with its first value.
pub struct Flags<'a>(pub Vec<(&'a str, Option<&'a str>)>);

impl<'a> Flags<'a> {
    pub fn has(&self, flag: &str) -> bool {
        self.last_of(&[flag]).is_some()
    }

    /// Of several switches that undo each other, the one that was given last.
    pub fn last_of(&self, flags: &[&str]) -> Option<&'a str> {
        self.0.iter().map(|&(name, _)| name).rfind(|name| flags.contains(name))
    }

    /// The value that the flag was last given.
    pub fn value_of(&self, flag: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(name, _)| *name == flag)?.1
    }

    /// Every value of the flag, also where it is written `--flag.field VALUE`. A switch gives "".
    pub fn all_values(&self, flag: &str) -> impl Iterator<Item = &'a str> {
        let given = self.0.iter().filter(move |(name, _)| name.split('.').next() == Some(flag));
        given.map(|(_, value)| value.unwrap_or_default())
    }

    /// Whether any of these flags is given, whole or as `--flag.field`.
    pub fn has_any(&self, flags: &[&str]) -> bool {
        flags.iter().any(|flag| self.all_values(flag).next().is_some())
    }
}
