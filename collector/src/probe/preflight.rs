//! A few one-token requests that find mistakes early, and size prompts by the server's own count.

use std::sync::Arc;

use anyhow::{Result, bail};
use servescope_results::Field;
use servescope_results::measure::{Cause, Failure};

use super::Server;
use crate::http::{Client, Target};
use crate::load::{MIN_PROMPT_WORDS, Traffic, Workload};
use crate::openai::{Dialect, RequestShape};
use crate::report;

/// Prompts are single-token words, so the second guess is usually exact.
const MAX_SIZING_REQUESTS: usize = 4;

pub async fn preflight(
    target: Arc<Target>,
    server: &Server,
    workload: Workload,
) -> Result<Traffic> {
    let needed = workload.isl + workload.osl;
    if let Some(context) = server.facts.number(Field::MaxSeqLen)
        && f64::from(needed) > context
    {
        bail!(
            "--isl plus --osl is {needed} tokens, and the server's context holds {context}. \
             Shorten them, or restart the server with a longer context"
        );
    }
    let ignore_eos = server.backend.is_none_or(|backend| backend.takes_ignore_eos);
    let running_usage = server.backend.is_some_and(|backend| backend.takes_running_usage);
    let dialect = Dialect { ignore_eos, running_usage, ..Dialect::FULL };
    let shape = RequestShape { endpoint: workload.endpoint, model: server.model.clone(), dialect };
    let mut client = Client::new(target.clone());
    let mut traffic =
        Traffic { target, shape, prompt_words: workload.isl.max(MIN_PROMPT_WORDS), workload };

    let sized = match settle_dialect(&mut traffic, &mut client).await {
        Ok(Some(tokens)) => size_prompts(&mut traffic, &mut client, tokens).await,
        Ok(None) => {
            report::warning("the server reports no token counts, so prompt lengths are unchecked");
            Ok(())
        }
        Err(failure) => Err(failure),
    };
    match sized {
        Err(failure) if is_permanent(&failure) => {
            let target = &traffic.target;
            bail!("{target} refused a trial request: {failure}. {}", remedy(target, &failure))
        }
        // How often a server fails is for the run to measure.
        Err(failure) => report::warning(format_args!(
            "a trial request failed, so prompt lengths are unchecked: {failure}"
        )),
        Ok(()) => {}
    }
    if !traffic.shape.dialect.ignore_eos {
        report::warning(
            "the server does not take ignore_eos, so outputs may be shorter than --osl",
        );
    }
    Ok(traffic)
}

/// Drops optional fields until the server takes a request. Gives the shortest prompt's length.
async fn settle_dialect(
    traffic: &mut Traffic,
    client: &mut Client,
) -> Result<Option<u32>, Failure> {
    loop {
        match traffic.trial(client, MIN_PROMPT_WORDS).await {
            Err(failure) if matches!(failure.cause, Cause::Status(400 | 422)) => {
                let plainer = traffic.shape.dialect.plainer(&failure.message);
                traffic.shape.dialect = plainer.ok_or(failure)?;
            }
            other => return other,
        }
    }
}

async fn size_prompts(
    traffic: &mut Traffic,
    client: &mut Client,
    shortest: u32,
) -> Result<(), Failure> {
    let wanted = traffic.workload.isl;
    if shortest >= wanted {
        traffic.prompt_words = MIN_PROMPT_WORDS;
        if shortest > wanted {
            report::warning(format_args!(
                "prompts will be {shortest} tokens, not {wanted}: that is the server's template \
                 and enough words to be fresh"
            ));
        }
        return Ok(());
    }
    let mut tokens_per_word = 1.0;
    for _ in 0..MAX_SIZING_REQUESTS {
        let extra_words = (f64::from(wanted - shortest) / tokens_per_word).round().max(1.0);
        traffic.prompt_words = MIN_PROMPT_WORDS + extra_words as u32;
        let counted = traffic.trial(client, traffic.prompt_words).await?.unwrap_or(wanted);
        tokens_per_word = (f64::from(counted) - f64::from(shortest)) / extra_words;
        // No tokenizer joins words, so fewer tokens than words means that the prompt was cut.
        if counted == wanted || tokens_per_word < 1.0 {
            break;
        }
    }
    Ok(())
}

fn is_permanent(failure: &Failure) -> bool {
    match failure.cause {
        Cause::Status(408 | 429) => false,
        Cause::Status(status) => status < 500,
        Cause::Connect | Cause::Protocol => true,
        Cause::StreamError | Cause::Cut | Cause::Timeout => false,
    }
}

pub(super) fn remedy(target: &Target, failure: &Failure) -> &'static str {
    match failure.cause {
        Cause::Status(401 | 403) if target.has_credentials() => "Check the API key",
        Cause::Status(401 | 403) => "Put the API key in SERVESCOPE_API_KEY",
        Cause::Status(300..400) => "Redirects are not followed: give --url the final address",
        Cause::Status(400 | 413 | 422) => {
            "Check that --isl fits the context, and try --endpoint completions for a model with no chat template"
        }
        Cause::Status(500..) => "Wait until the server is ready",
        _ => "Check --url, --model and --endpoint",
    }
}
