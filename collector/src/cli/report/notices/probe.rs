//! Words what the probes and trial requests found out about a server.

use servescope_results::model::names;

use crate::cli::report::{note, warning};
use crate::engine::probe::{LongPrompt, Notice};

pub fn print(notice: Notice) {
    match notice {
        Notice::ModelNotListed { wanted, listed } => {
            let nearest =
                names::suggest(&names::nearest(&wanted, listed.iter().map(String::as_str)));
            warning(format_args!("the server does not list the model {wanted}{nearest}"));
        }
        Notice::PromptFile(left_out) => warning(left_out),
        Notice::Redirected => note(
            "The server redirects requests. Measured ones go straight to where the first one \
             ended, so no time includes a redirect.",
        ),
        Notice::TrialIsSlow { waited, timeout } => warning(format_args!(
            "a one-token trial request has no answer after {} s. Waiting up to {} (--timeout); \
             check that the server has loaded its model",
            waited.as_secs(),
            humantime::format_duration(timeout)
        )),
        Notice::TrialFailed(failure) => warning(format_args!(
            "a trial request failed, so prompt lengths are unchecked: {failure}"
        )),
        Notice::UnusualRequestRefused(failure) => warning(format!(
            "a trial of the file's first request with tools, settings or images failed: {failure}. \
             Such requests will count as failed. Start the server with support for them, or take \
             them out of the file"
        )),
        Notice::ImagesUncounted => warning(
            "the server counted no tokens for the images, so it may be ignoring them. Check that \
             the model takes images",
        ),
        Notice::NoIgnoreEos => {
            warning("the server does not take ignore_eos, so outputs may be shorter than --osl");
        }
        Notice::NoTokenCounts { has_tokenizer: true } => warning(
            "the server reports no token counts, so prompt lengths leave out its chat template",
        ),
        Notice::NoTokenCounts { has_tokenizer: false } => warning(
            "the server reports no token counts, so prompt lengths are unchecked. Pass --tokenizer",
        ),
        Notice::PromptTooShort { asked, shortest } => warning(format_args!(
            "prompts will be {shortest} tokens, not {asked}: that is the server's template and \
             enough words to be fresh"
        )),
        Notice::TokenizerDiffers => warning(
            "the server counts tokens unlike --tokenizer, so its own counts are followed. Is it \
             the model's?",
        ),
        Notice::ContextTooShort { needed, long_prompt } => {
            let complaint = match long_prompt {
                LongPrompt::CutTo(tokens) => format!("it was cut to {tokens}"),
                LongPrompt::Refused(failure) => failure.to_string(),
            };
            warning(format_args!(
                "the workload needs a context of {needed} tokens, and the server did not take a \
                 prompt of that length: {complaint}. Shorten the workload, or raise the server's \
                 context"
            ));
        }
    }
}
