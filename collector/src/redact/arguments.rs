//! A server's arguments as one text, in any tool's notation: `--flag value`, `NAME=value`,
//! `name: value; …` or JSON. Names and punctuation stay in place, and only values are hidden.

use std::sync::LazyLock;

use regex::Regex;
use servescope_results::model::table::{Column, Labels};
use servescope_results::{Field, Table};

use super::text::{self, Origin};
use super::{HIDDEN, addresses, keys, names, pattern, recorded};

/// No short flag is longer, so a longer word after one dash is a value, or is joined to one.
const LONGEST_SHORT_FLAG: usize = 6;
/// The words that may begin a command.
const PROGRAMS: [&str; 8] = [
    "vllm",
    "sglang",
    "serve",
    "python",
    "python3",
    "sglang.launch_server",
    "trtllm-serve",
    "llama-server",
];

static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(--?[A-Za-z][\w.+-]*)(?:=|:?\s|$)"));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\\?["']?([A-Za-z_][\w.-]*)\\?["']?\s?[=:]\s*"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^(?:"(?s:[^"\\]|\\.)*"|'[^']*')"#));

/// Decides on a value, given its name and whether that is secret. `None` keeps the value.
type Judge = fn(&str, bool, &str) -> Option<String>;

/// Hides the keys in imported `server_args`. The rest stays, since a result file is the user's own.
pub fn hide_keys_in_arguments(table: &mut Table) {
    let Column::Text(labels) = table.column(Field::ServerArgs) else { return };
    let judge: Judge = |_, is_secret, value| {
        let has_key = is_secret || keys::hide_unnamed(value) != value || holds_credentials(value);
        has_key.then(|| HIDDEN.to_owned())
    };
    let hidden = labels.names().iter().map(|text| rewrite(&keys::hide_user_flags(text), judge));
    let column = Labels::from_indices(labels.codes().iter().copied(), hidden).into();
    table.insert(Field::ServerArgs.key(), column).expect("the column holds text");
}

fn holds_credentials(value: &str) -> bool {
    let has_login = |url: &str| url.contains('@');
    addresses::urls(value).any(|url| has_login(&value[url]))
        || addresses::hide_logins(value) != value
        || keys::named_in(value).next().is_some()
}

/// Hides every value that a launch command's would lose.
pub fn publishable(arguments: &str) -> String {
    let judge: Judge = |name, is_secret, value| {
        let is_plain = |part: &str| recorded::is_plain(name, part) || keys::is_setting(part);
        if !is_secret && (value.split(',').all(is_plain) || PROGRAMS.contains(&value)) {
            return None;
        }
        // There are few enough addresses in a network to find one by its hint.
        let is_guessable =
            is_secret || recorded::is_place(name) || text::clean(value, Origin::Server) != value;
        Some(if is_guessable { HIDDEN.to_owned() } else { recorded::hinted(value) })
    };
    text::clean(&rewrite(&keys::hide_user_flags(arguments), judge), Origin::Results)
}

fn rewrite(arguments: &str, judge: Judge) -> String {
    let mut reader = Reader { judge, rewritten: String::new(), scopes: vec![Scope::default()] };
    reader.read(arguments);
    reader.rewritten
}

/// The top level, or the inside of a pair of brackets.
#[derive(Clone, Default)]
struct Scope<'a> {
    /// The flag or name that the next values belong to.
    name: &'a str,
    /// Whether the brackets themselves stand under a secret name.
    is_within_secret: bool,
    awaits_value: bool,
}

impl Scope<'_> {
    fn is_secret(&self) -> bool {
        self.is_within_secret || names::is_secret(self.name)
    }

    /// A flag's values run to the next flag, whatever punctuation they hold.
    fn is_flag(&self) -> bool {
        self.name.starts_with('-')
    }
}

struct Reader<'a> {
    judge: Judge,
    rewritten: String,
    /// Never empty.
    scopes: Vec<Scope<'a>>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, mut rest: &'a str) {
        while !rest.is_empty() {
            let length = self.read_piece(rest);
            rest = &rest[length..];
        }
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("the top level is never closed")
    }

    /// Reads what `rest` begins with, and returns its length.
    fn read_piece(&mut self, rest: &'a str) -> usize {
        let (scope, is_nested) = (self.scope().clone(), self.scopes.len() > 1);
        let first = rest.chars().next().unwrap_or_default();
        let takes_name = !scope.awaits_value && !scope.is_flag();
        let name = flag_at(rest, &scope).or_else(|| name_at(rest).filter(|_| takes_name));
        let length = if let Some((name, length)) = name {
            *self.scope() = Scope { name, awaits_value: true, ..scope };
            length
        } else if let Some(quoted) = QUOTED.find(rest) {
            self.read_quoted(quoted.as_str());
            return quoted.len();
        } else if "{[(".contains(first) && !rest.starts_with(addresses::ADDRESS) {
            self.scope().awaits_value = false;
            // The items of a list belong to its name.
            let name = if first == '{' { "" } else { scope.name.trim_start_matches('-') };
            self.scopes.push(Scope {
                name,
                is_within_secret: scope.is_secret(),
                awaits_value: false,
            });
            1
        } else if "}])".contains(first) && is_nested {
            self.scopes.pop();
            1
        } else if first == ';' {
            *self.scope() = Scope { name: "", awaits_value: false, ..scope };
            1
        } else if first.is_whitespace() || first == ',' {
            first.len_utf8()
        } else {
            let ends_value = |c: char| {
                c.is_whitespace()
                    || (is_nested && ",]})".contains(c))
                    || (takes_name && c == '(')
                    || (!scope.is_flag() && c == ';')
            };
            let word = rest.split(ends_value).next().unwrap_or(rest);
            let value = Some(word.trim_end_matches([',', ';'])).filter(|value| !value.is_empty());
            let value = value.unwrap_or(word);
            self.read_value(value);
            return value.len();
        };
        self.rewritten += &rest[..length];
        length
    }

    /// Quotes may hold JSON, a flag from a list of arguments, or one value with spaces in it.
    fn read_quoted(&mut self, quoted: &'a str) {
        let (quote, inside) = (&quoted[..1], &quoted[1..quoted.len() - 1]);
        self.rewritten += quote;
        if inside.starts_with('{') || flag_at(inside, self.scope()).is_some() {
            self.read(inside);
        } else {
            self.read_value(inside);
        }
        self.rewritten += quote;
    }

    fn read_value(&mut self, value: &str) {
        let judge = self.judge;
        let scope = self.scope();
        scope.awaits_value = false;
        let is_hidden_already = value.strip_prefix(HIDDEN).is_some_and(|hint| {
            hint.len() <= 4 && hint.chars().all(|digit| digit.is_ascii_hexdigit())
        });
        let is_switch = keys::is_setting(value) && value.parse::<f64>().is_err();
        let hidden = judge(scope.name, scope.is_secret(), value);
        self.rewritten +=
            hidden.as_deref().filter(|_| !is_hidden_already && !is_switch).unwrap_or(value);
    }
}

/// The flag that a text begins with, and its length with any `=`.
fn flag_at<'a>(text: &'a str, scope: &Scope) -> Option<(&'a str, usize)> {
    let flag = FLAG.captures(text)?.get(1)?.as_str();
    let short_name = flag.split('.').next().unwrap_or(flag);
    // A generated key may begin with a dash.
    let is_key = scope.awaits_value && scope.is_secret() && flag.len() > LONGEST_SHORT_FLAG;
    let is_flag = flag.starts_with("--") || (short_name.len() <= LONGEST_SHORT_FLAG && !is_key);
    is_flag.then(|| (flag, flag.len() + usize::from(text[flag.len()..].starts_with(['=', ':']))))
}

/// The name that a text begins with, and its length with the `=` or `:`.
fn name_at(text: &str) -> Option<(&str, usize)> {
    let found = NAME.captures(text)?;
    let length = found.get_match().end();
    // That colon is a URL's.
    (!text[length..].starts_with("//")).then_some((found.get(1)?.as_str(), length))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use servescope_results::Record;

    use super::*;

    fn imported(arguments: &str) -> String {
        let mut table =
            Table::from_records(&[Record::default().with(Field::ServerArgs, arguments)]);
        hide_keys_in_arguments(&mut table);
        table.row(0).text(Field::ServerArgs).unwrap().to_owned()
    }

    #[test]
    fn no_notation_lets_a_key_through() {
        for arguments in [
            "--api-key hush hush -tp 4",
            "--api-key=hush,hush= -tp 4",
            "--api-key -hush-hush -tp 4",
            "HF_TOKEN=hush vllm serve org/m -tp 4",
            "-tp 4 --enforce-eager HF_TOKEN=hush",
            r#"--header "Authorization: Bearer hush" -tp 4"#,
            r#"-H 'Authorization: Bearer hush' -tp 4"#,
            "--header X-Team: hush -tp 4",
            "--otlp https://u:hush@host/x -tp 4",
            "https://u:hush@host -tp 4",
            "--db-pass hush -tp 4",
            "curl -u hush:hush -tp 4",
            "db-pass: hush; tp: 4",
            r#"{"api_key": ["hush", "hush"], "auth": {"user": "hush"}, "tp": 4}"#,
            r#"--config '{"password":"hush \" hush"}' -tp 4"#,
            r#"--config "{\"password\": \"hush\"}" -tp 4"#,
            "['--api-key', 'hush', '--hf-token=hush', '-tp', '4']",
            "Namespace(api_key='hush', tp=4)",
        ] {
            for hidden in [publishable(arguments), imported(arguments)] {
                assert!(!hidden.contains("hush") && hidden.contains('4'), "{hidden}");
            }
        }
    }

    #[test]
    fn settings_stay_and_so_does_what_a_launch_recorded() {
        for arguments in [
            "vllm serve -tp 4 --kv-cache-dtype=fp8 --sizes 1,2,4 --enforce-eager -O3",
            "data-parallel-size: 8; dtype: bfloat16; trust-remote-code: True",
            r#"VLLM_X=1 --template ***0a1b -sc {"method":"mtp","model":"***0a1b","sizes":[1,2]}"#,
            "max_num_seqs=64, api_key=None, --long-prefill-token-threshold 2048",
        ] {
            assert_eq!([publishable(arguments), imported(arguments)], [arguments; 2]);
        }
    }

    #[test]
    fn other_text_is_stored_but_not_published() {
        let arguments = "--host gpu7 --template /home/ann/t.jinja --plugin acme";
        assert_eq!(imported(arguments), arguments);
        let published = format!("--host *** --template *** --plugin {}", recorded::hinted("acme"));
        assert_eq!(publishable(arguments), published);
    }

    proptest! {
        #[test]
        fn any_text_is_read_to_its_end(text in r#"[a1é =:;,{}\[\]"'\\/-]{0,30}"#) {
            prop_assert_eq!(rewrite(&text, |_, _, _| None), text);
        }
    }
}
