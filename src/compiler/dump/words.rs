//! Text and numbers as every dump and remark writes them.

/// A name in a class file may hold nearly any character. This keeps it on one line, and valid in XML.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') {
            true => out.extend(letter.escape_default()),
            false => out.push(letter),
        }
    }
    out
}

pub fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

pub fn times(count: u64) -> String {
    if count == 1 { "once".into() } else { format!("{count} times") }
}

/// Only nothing is 0%, and only all is 100%: to the compiler that is the difference that counts.
pub fn percent(share: f64) -> String {
    match (100.0 * share).round() {
        0.0 if share > 0.0 => "<1%".into(),
        100.0 if share < 1.0 => ">99%".into(),
        percent => format!("{percent}%"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rare_is_told_from_never() {
        assert_eq!([0.0, 0.001, 0.5, 0.999, 1.0].map(super::percent), ["0%", "<1%", "50%", ">99%", "100%"]);
    }
}
