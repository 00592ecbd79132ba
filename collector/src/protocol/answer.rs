//! Reads everything in a finished reply, for grading. Nothing here is timed.

use serde_json::Value;
use servescope_results::measure::{Cause, Failure};

use super::chunk::{FAILED_FINISH_REASONS, error_message};
use super::settings::items;
use super::sse::{Event, EventDecoder};

/// What a model answered.
#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub text: String,
    pub reasoning: String,
    pub tool_calls: Vec<ToolCall>,
    /// Each token with its log-probability, if the server gave them.
    pub logprobs: Vec<(String, f64)>,
    /// Whether it ended because it reached the limit on its length.
    pub is_cut_off: bool,
    pub has_hidden_reasoning: bool,
    pub cached_tokens: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub arguments: String,
}

impl Answer {
    /// Reads the body of a chat or text completion, streamed or not.
    pub fn read(status: u16, body: &[u8]) -> Result<Self, Failure> {
        if status != 200 {
            return Err(Failure::new(Cause::Status(status), error_message(body)));
        }
        let (mut answer, mut has_ended) = (Self::default(), false);
        if body.trim_ascii_start().starts_with(b"{") {
            answer.add(Event { data: body, is_error: false })?;
        } else {
            let mut add = |event: Event| answer.add(event).map(|is_end| has_ended |= is_end);
            let mut events = EventDecoder::default();
            events.feed(body, &mut add).and_then(|()| events.finish(&mut add))?;
            if !has_ended {
                return Err(Failure::new(
                    Cause::Cut,
                    "it ended with neither a finish reason nor [DONE]",
                ));
            }
        }
        answer.separate_reasoning();
        Ok(answer)
    }

    /// Returns whether the event ends the answer.
    fn add(&mut self, event: Event) -> Result<bool, Failure> {
        if event.data == b"[DONE]" {
            return Ok(true);
        }
        let chunk: Value =
            serde_json::from_str(&String::from_utf8_lossy(event.data)).map_err(|error| {
                Failure::new(Cause::Protocol, format!("it is not a completion: {error}"))
            })?;
        let choice = &chunk["choices"][0];
        let finish_reason = choice["finish_reason"].as_str().unwrap_or_default();
        if event.is_error
            || !chunk["error"].is_null()
            || chunk["object"] == "error"
            || FAILED_FINISH_REASONS.contains(&finish_reason)
        {
            return Err(Failure::new(Cause::StreamError, error_message(event.data)));
        }
        let message = choice.get("delta").unwrap_or(&choice["message"]);
        let first_text = |values: [&Value; 2]| {
            values.iter().find_map(|it| it.as_str().filter(|it| !it.is_empty()).map(str::to_owned))
        };
        self.text.extend(first_text([&message["content"], &choice["text"]]));
        self.reasoning.extend(first_text([&message["reasoning"], &message["reasoning_content"]]));
        for (place, call) in items(&message["tool_calls"]).enumerate() {
            let place = call["index"]
                .as_u64()
                .map_or(place, |index| index as usize)
                .min(self.tool_calls.len());
            self.tool_calls.resize_with(self.tool_calls.len().max(place + 1), ToolCall::default);
            let (known, function) = (&mut self.tool_calls[place], &call["function"]);
            // Some servers repeat the name in every chunk, and TGI sends arguments as an object.
            known.name.extend(function["name"].as_str().filter(|name| *name != known.name));
            match &function["arguments"] {
                object @ Value::Object(_) => known.arguments = object.to_string(),
                text => known.arguments.extend(text.as_str()),
            }
        }
        let logprobs = &choice["logprobs"];
        let of_chat = items(&logprobs["content"]).map(|entry| (&entry["token"], &entry["logprob"]));
        let of_text = items(&logprobs["tokens"]).zip(items(&logprobs["token_logprobs"]));
        let entry = |(token, logprob): (&Value, &Value)| {
            Some((token.as_str()?.to_owned(), logprob.as_f64()?))
        };
        self.logprobs.extend(of_chat.chain(of_text).filter_map(entry));

        let usage = &chunk["usage"];
        self.has_hidden_reasoning |=
            usage["completion_tokens_details"]["reasoning_tokens"].as_u64() > Some(0);
        self.cached_tokens =
            usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(self.cached_tokens);
        self.is_cut_off |= finish_reason == "length";
        Ok(!finish_reason.is_empty())
    }

    /// A server without a reasoning parser leaves the reasoning in the text. Some chat templates
    /// write the opening tag themselves.
    fn separate_reasoning(&mut self) {
        let whole = std::mem::take(&mut self.text);
        let opened = whole.trim_start().strip_prefix("<think>");
        let (reasoning, text) = match (opened.unwrap_or(&whole).rsplit_once("</think>"), opened) {
            (Some(parts), _) => parts,
            (None, Some(unfinished)) => (unfinished, ""),
            (None, None) => ("", whole.as_str()),
        };
        self.reasoning += reasoning;
        self.text = text.to_owned();
    }

    pub fn has_reasoned(&self) -> bool {
        self.has_hidden_reasoning || !self.reasoning.trim().is_empty()
    }

    /// The text, and then each tool call as `name(arguments)`.
    pub fn written_out(&self) -> String {
        let calls =
            self.tool_calls.iter().map(|call| format!("\n{}({})", call.name, call.arguments));
        (self.text.trim().to_owned() + &String::from_iter(calls)).trim_start().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn streamed(deltas: &[Value]) -> Answer {
        let events = deltas
            .iter()
            .map(|delta| format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] })));
        Answer::read(200, (String::from_iter(events) + "data: [DONE]\n\n").as_bytes()).unwrap()
    }

    #[test]
    fn a_tool_call_is_joined_from_its_pieces() {
        let piece = |function| json!({ "tool_calls": [{ "index": 0, "function": function }] });
        let pieces = [
            json!({ "name": "f", "arguments": "{\"a\"" }),
            json!({ "name": "f", "arguments": ": 1}" }),
        ];
        assert_eq!(streamed(&pieces.map(piece)).written_out(), "f({\"a\": 1})");
    }

    #[test]
    fn reasoning_is_no_part_of_the_answer_wherever_it_stands() {
        for (text, answer) in
            [("<think>4?</think>\n5", "5"), ("4?</think>5", "5"), ("<think>4", "")]
        {
            let found = streamed(&[json!({ "content": text })]);
            assert_eq!((found.written_out().as_str(), found.has_reasoned()), (answer, true));
        }
    }

    #[test]
    fn a_stream_that_breaks_off_is_no_answer() {
        let cut = Answer::read(200, b"data: {\"choices\":[{\"text\":\"4\"}]}\n\n");
        assert_eq!(cut.unwrap_err().cause, Cause::Cut);
    }
}
