//! Payment card numbers, hidden before a message is saved or sent.

const SHOWN_DIGITS: usize = 4;

fn digit(character: char) -> Option<u32> {
    character.to_digit(10).or_else(|| u32::from(character).checked_sub('０'.into()).filter(|digit| *digit < 10))
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || "-.‐‑–—−－ー".chars().any(|separator| separator == character)
}

fn is_card(digits: &[u32]) -> bool {
    let doubled = |(place, digit): (usize, &u32)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { *digit };
    let fits = matches!((digits.first(), digits.len()), (Some(4), 13) | (Some(3), 14 | 15) | (Some(2..=6), 16 | 19));
    fits && digits.iter().rev().enumerate().map(doubled).sum::<u32>() % 10 == 0
}

/// Hides all but the last four digits of each card number, however it is grouped.
pub fn mask_cards(text: &str) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for start in 0..characters.len() {
        let digit_at = |place: usize| characters.get(place).copied().and_then(digit);
        if digit_at(start).is_none() || start.checked_sub(1).and_then(digit_at).is_some() {
            continue;
        }
        let (mut digits, mut places, mut length) = (Vec::new(), Vec::new(), 0);
        // The longest card has 19 digits, and people put up to three characters between groups.
        for (place, character) in characters.iter().enumerate().skip(start).take(40) {
            if let Some(digit) = digit(*character) {
                digits.push(digit);
                places.push(place);
                if digit_at(place + 1).is_none() && is_card(&digits) {
                    length = digits.len();
                    break;
                }
            } else if !is_separator(*character) {
                break;
            }
        }
        for place in &places[..length.saturating_sub(SHOWN_DIGITS)] {
            characters[*place] = '•';
        }
    }
    characters.into_iter().collect()
}
