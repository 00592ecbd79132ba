//! Prompts that no server has seen before, so that no prefix cache can answer them.

use fastrand::Rng;

/// Four words already make billions of different prompts.
pub const MIN_PROMPT_WORDS: u32 = 4;

/// Common English words. With a space in front, each is one token in the usual vocabularies.
const COMMON_WORDS: &str = "able about act add after age air all also and any area arm art ask away back bad bank base be \
     bed best big bit black blue board body book both box boy build but buy call can car card care \
     case change child city class clear close cold come cost could course cover cut dark data day \
     deal deep do dog door down draw drive drop each early east easy eat end even ever eye face \
     fact fall far fast feel few field file fill film find fine fire first fish five floor food \
     foot for form four free from front full game get girl give go good great green ground group \
     grow half hand hard have head hear heart heat help here high hold home hope hot hour house \
     how idea into job join just keep key kind know land large last late law lead learn leave left \
     less let level life light like line list live local long look lot love low main make man many \
     map mark may mean meet mind money month more most move much music must name near need new \
     next night north note now off old once one only open order other out over own page paper part \
     pass past pay place plan play point power put range rate read real red rest right river road \
     rock room rule run same say sea see send set short show side sign size small some sound space \
     star start state step still stop story table take talk team tell test than that the then \
     time top tree true try turn two type under unit use very view voice walk wall want water way \
     week well west when white wide will wind with word work world write year young";

/// What random prompts are made of.
pub struct Words(Vec<&'static str>);

impl Words {
    pub fn common() -> Self {
        Self(COMMON_WORDS.split_whitespace().collect())
    }

    /// `None` if too few are left for prompts to differ.
    pub fn only(mut self, is_wanted: impl Fn(&str) -> bool) -> Option<Self> {
        const FEWEST: usize = 30;
        self.0.retain(|word| is_wanted(word));
        (self.0.len() >= FEWEST).then_some(self)
    }

    pub fn text(&self, random: &mut Rng, words: u32) -> String {
        let mut text = String::with_capacity(words as usize * 6);
        for _ in 0..words {
            text.push(' ');
            text.push_str(self.0[random.usize(..self.0.len())]);
        }
        text
    }
}

/// How many words a server counts as how many tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sizing {
    /// The tokens of a prompt of the fewest words, chat template included.
    pub shortest_prompt: u32,
    /// The same for a later turn of a conversation, without the answer before it.
    pub shortest_turn: u32,
    pub tokens_per_word: f64,
}

impl Sizing {
    pub const WORD_FOR_TOKEN: Self = Self {
        shortest_prompt: MIN_PROMPT_WORDS,
        shortest_turn: MIN_PROMPT_WORDS,
        tokens_per_word: 1.0,
    };

    /// For text that stands inside a prompt.
    pub fn words_in(self, tokens: u32) -> u32 {
        (f64::from(tokens) / self.tokens_per_word).round() as u32
    }

    pub fn words_in_prompt(self, tokens: u32) -> u32 {
        MIN_PROMPT_WORDS + self.words_in(tokens.saturating_sub(self.shortest_prompt))
    }

    pub fn words_in_later_turn(self, tokens: u32) -> u32 {
        MIN_PROMPT_WORDS + self.words_in(tokens.saturating_sub(self.shortest_turn))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn prompts_have_the_length_asked_for_and_differ_from_their_start() {
        let (words, mut random) = (Words::common(), Rng::with_seed(1));
        let prompts: Vec<String> = (0..1000).map(|_| words.text(&mut random, 50)).collect();
        assert!(prompts.iter().all(|prompt| prompt.split_whitespace().count() == 50));
        assert_eq!(prompts.iter().map(|prompt| &prompt[..40]).collect::<HashSet<_>>().len(), 1000);
    }
}
