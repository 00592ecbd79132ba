//! What the probes and trial requests have to tell the user, short of an error.

use std::time::Duration;

use servescope_results::measure::Failure;

/// Something about a server that bears on the run, and does not stop it.
#[derive(Debug)]
pub enum Notice {
    /// The model that was asked for is not among those that the server lists.
    ModelNotListed { wanted: String, listed: Vec<String> },
    /// Says which part of the prompt file is not sent.
    PromptFile(String),
    /// A trial request was redirected. Measured requests go straight to where it ended.
    Redirected,
    /// A trial request has no answer yet, and is waited for until `timeout`.
    TrialIsSlow { waited: Duration, timeout: Duration },
    /// A trial request failed for a reason that may pass, so prompt lengths are unchecked.
    TrialFailed(Failure),
    /// The file's first request with tools, settings or images failed.
    UnusualRequestRefused(Failure),
    /// A prompt with images counted no more tokens than one without.
    ImagesUncounted,
    /// The server cannot be made to generate the whole length asked for.
    NoIgnoreEos,
    /// The server's replies hold no token counts.
    NoTokenCounts { has_tokenizer: bool },
    /// The prompt length that was asked for is below the shortest possible on this server.
    PromptTooShort { asked: u32, shortest: u32 },
    /// The server's token counts differ from those of the user's tokenizer.
    TokenizerDiffers,
    /// The server did not take a prompt as long as the context that the workload needs.
    ContextTooShort { needed: u64, long_prompt: LongPrompt },
}

/// What a server did with a prompt that was too long for it.
#[derive(Debug)]
pub enum LongPrompt {
    /// It kept this many tokens.
    CutTo(u32),
    Refused(Failure),
}
