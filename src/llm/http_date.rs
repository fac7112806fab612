const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
/// From 1 March of year 0, counted as below, to the Unix epoch.
const DAYS_TO_EPOCH: u64 = 719_469;

/// Milliseconds since the Unix epoch, of a date such as `Sun, 06 Nov 1994 08:49:37 GMT`.
pub fn parse(text: &str) -> Option<u64> {
    let text = text.as_bytes().strip_suffix(b" GMT")?;
    let number = |at: usize, digits: usize| {
        let digit = |sum: u64, byte: &u8| Some(sum * 10 + u64::from(char::from(*byte).to_digit(10)?));
        text.get(at..at + digits)?.iter().try_fold(0, digit)
    };
    let month = MONTHS.iter().position(|name| text.get(8..11) == Some(name.as_bytes()))? as u64;
    // A year that starts in March ends with its leap day.
    let (year, month) = (number(12, 4)?.checked_sub(u64::from(month < 2))?, (month + 10) % 12);
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + number(5, 2)?;
    let hours = days.checked_sub(DAYS_TO_EPOCH)? * 24 + number(17, 2)?;
    Some(((hours * 60 + number(20, 2)?) * 60 + number(23, 2)?) * 1000)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    #[test]
    fn agrees_with_the_httpdate_crate() {
        for seconds in (0..5_000_000_000).step_by(86_399 * 3) {
            let text = httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(seconds));
            assert_eq!(super::parse(&text), Some(seconds * 1000), "{text}");
        }
        for text in ["", " GMT", "Sun, 06 Nov 1994 08:49 GMT", "Sun, 06 Jan 0000 08:49:37 GMT", "Sün, 06 Növ GMT"] {
            assert_eq!(super::parse(text), None, "{text}");
        }
    }
}
