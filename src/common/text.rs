//! Users' text inside our messages, where it must stay text.

use std::borrow::Cow;

/// Whether a terminal would act on `c`, or reorder the line around it, instead of showing it.
pub(crate) fn is_active(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// `text` with the characters that `is_unsafe` picks spelled out, as in `\u{1b}`.
pub(crate) fn escaped(text: &str, is_unsafe: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.chars().any(&is_unsafe) {
        return text.into();
    }
    let spell = |c: char| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}

/// `text` on one line, and cut short after `width` characters.
pub(crate) fn shown(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", escaped(&text[..end], is_active)),
        None => escaped(text, is_active).into_owned(),
    }
}

/// A cell or a name, for a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", shown(text, 60))
}

/// The column with this `name` and `position` from 0, as an option takes it in any shell: by its name if that is plain, and otherwise by number.
pub(crate) fn column_argument(name: &str, position: usize) -> String {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
        && name != "none"
        && name.len() <= 60;
    if is_plain { name.to_owned() } else { (position + 1).to_string() }
}

/// The first few of `items`, quoted.
pub(crate) fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut items = items.into_iter();
    let first: Vec<String> = items.by_ref().take(SHOWN).map(|item| quoted(item.as_ref())).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// "1 row", or "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn percent(share: f64) -> String {
    // 99.96% must not pass for perfect.
    let decimals = if (0.9995..1.0).contains(&share) { 3 } else { 1 };
    format!("{:.decimals$}%", 100.0 * share)
}

/// A figure to about four significant digits.
pub(crate) fn figure(value: f64) -> String {
    significant(value, 4)
}

/// A figure to two significant digits, as suits an uncertainty.
pub(crate) fn rough_figure(value: f64) -> String {
    significant(value, 2)
}

fn significant(value: f64, digits: usize) -> String {
    let size = value.abs();
    if size == 0.0 || !size.is_finite() {
        return if size == 0.0 { "0" } else { "not finite" }.into();
    }
    if !(1e-4..1e9).contains(&size) {
        return format!("{value:.*e}", digits - 1);
    }
    let decimals = (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}
