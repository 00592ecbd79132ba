//! Prompts that no server has seen before, so that no prefix cache can answer them.

use std::sync::LazyLock;

/// Four words already make billions of different prompts.
pub const MIN_PROMPT_WORDS: u32 = 4;

/// Common English words. With a space in front, each is one token in the usual vocabularies.
static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    "able about act add after age air all also and any area arm art ask away back bad bank base be \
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
     week well west when white wide will wind with word work world write year young"
        .split_whitespace()
        .collect()
});

pub fn random_prompt(words: u32) -> String {
    let mut prompt = String::with_capacity(words as usize * 6);
    for _ in 0..words {
        prompt.push(' ');
        prompt.push_str(WORDS[fastrand::usize(..WORDS.len())]);
    }
    prompt
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn prompts_have_the_length_asked_for_and_differ_from_their_start() {
        let prompts: Vec<String> = (0..1000).map(|_| random_prompt(50)).collect();
        assert!(prompts.iter().all(|prompt| prompt.split_whitespace().count() == 50));
        assert_eq!(prompts.iter().map(|prompt| &prompt[..40]).collect::<HashSet<_>>().len(), 1000);
    }
}
