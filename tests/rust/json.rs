//! The crate's own JSON reader and writer, held to serde_json's results.

use threadkeep::state::Json;

const SAMPLES: [&str; 4] = [
    r#" { "a" : [1, -2, 0, -0.0, 0.5, 1e3, 2.5E-7, 1e+21, 123456789012345678, true, false, null], "": {}, "b": [] } "#,
    r#"["\"\\\/\b\f\n\r\t\u0000\u001f\u007f", "\ud83d\ude00", "\u00e9é日本😀", "\\ud800"]"#,
    "[0.1, 1.7976931348623157e308, 5e-324, 9007199254740993, 100000000000000000000]",
    "\t\"text\"\r\n",
];

#[test]
fn text_with_random_edits_reads_and_writes_as_in_serde_json() {
    let alphabet: Vec<char> = SAMPLES.concat().chars().chain(['\u{1}', '\u{a0}', '9', 'd']).collect();
    let (mut rng, mut valid) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..50_000 {
        let mut chars: Vec<char> = SAMPLES[round % SAMPLES.len()].chars().collect();
        for _ in 0..rng.usize(..3) {
            let (at, removed) = (rng.usize(..chars.len()), rng.usize(..2));
            chars.splice(at..at + removed, rng.choice(&alphabet).copied().filter(|_| rng.bool()));
        }
        let text = String::from_iter(chars);
        let read = Json::parse(&text).ok();
        assert_eq!(read, serde_json::from_str(&text).ok(), "{text}");
        if let Some(json) = read {
            assert_eq!(json.to_string(), serde_json::to_string(&json).unwrap());
            valid += 1;
        }
    }
    assert!((20_000..40_000).contains(&valid), "{valid} were valid");
}

#[test]
fn half_a_surrogate_pair_is_refused_or_replaced() {
    for (text, lossy) in
        [(r#""\ud83d""#, "\u{fffd}"), (r#""\ude00a""#, "\u{fffd}a"), (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀")]
    {
        assert!(Json::parse(text).is_err());
        assert_eq!(Json::parse_lossy(text).unwrap().text(), lossy);
    }
}

#[test]
fn endless_nesting_is_an_error() {
    assert!(Json::parse(&"[{\"a\":".repeat(1_000_000)).is_err());
}
