use crate::state::Message;

/// Roles and separators.
const TOKENS_A_MESSAGE: usize = 4;

/// An estimate that needs no vocabulary. The weights are checked against OpenAI's `o200k_base`.
pub fn estimate_tokens(text: &str) -> usize {
    let weight = |c: char| match c {
        'a'..='z' | 'A'..='Z' | ' ' => 0.21,
        '0'..='9' => 0.45,
        '\0'..='\u{7f}' => 0.6,
        // Accented Latin letters, as in Vietnamese, break a word into more pieces.
        '\u{c0}'..='\u{36f}' | '\u{1e00}'..='\u{1eff}' => 0.45,
        '\u{370}'..='\u{1dff}' => 0.35,
        '\u{3040}'..='\u{309f}' => 0.47,
        '\u{30a0}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}' => 0.65,
        '\u{10000}'.. => 1.8,
        _ => 0.9,
    };
    text.chars().map(weight).sum::<f64>().ceil() as usize
}

pub fn estimate_messages(messages: &[Message]) -> usize {
    let of_message = |message: &Message| {
        let calls = message
            .tool_calls()
            .into_iter()
            .map(|call| estimate_tokens(&call.name) + estimate_tokens(&call.args.to_string()));
        TOKENS_A_MESSAGE + estimate_tokens(&message.text()) + calls.sum::<usize>()
    };
    messages.iter().map(of_message).sum()
}
