//! Numbers and times as sentences and tables show them.

/// Four significant digits, or all whole ones.
pub(crate) fn figure(value: f64) -> String {
    if value == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e12).contains(&value.abs()) {
        trimmed(value, decimals(value.abs()))
    } else {
        format!("{value:.3e}")
    }
}

/// How many decimals give `value` four significant digits.
pub(crate) fn decimals(value: f64) -> usize {
    (3.0 - libm::log10(value).floor()) as usize
}

pub(crate) fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

pub(crate) fn percentage(share: f64) -> String {
    format!("{}%", figure(100.0 * share))
}

/// The name and the length in seconds of the unit that suits a time.
pub(crate) fn unit_for(seconds: f64) -> (&'static str, f64) {
    match seconds {
        1e-9..1e-3 => ("us", 1e-6),
        1e-3..1.0 => ("ms", 1e-3),
        7200.0.. => ("h", 3600.0),
        _ => ("s", 1.0),
    }
}

pub(crate) fn time(seconds: f64) -> String {
    let (unit, length) = unit_for(seconds);
    format!("{} {unit}", figure(seconds / length))
}

/// A share in percent, to two significant digits or all whole ones.
pub(crate) fn rough_percentage(share: f64) -> String {
    let percent = 100.0 * share;
    if percent.abs() < 1e-4 || percent.abs() >= 1e12 {
        return percentage(share);
    }
    format!("{}%", trimmed(percent, decimals(percent.abs()).saturating_sub(2)))
}

/// A chance, with as many digits as it takes to show how far it is from 100%.
pub(crate) fn chance(hit: f64, miss: f64) -> String {
    if miss > 0.0 && miss < 1e-7 {
        format!("1 - {miss:.3e}")
    } else if miss > 0.0 && miss < 0.01 {
        format!("{}%", trimmed(100.0 * hit, decimals(100.0 * miss) - 1))
    } else {
        percentage(hit)
    }
}

/// A chance that the user gave, with all its digits.
pub(crate) fn as_asked(confidence: f64) -> String {
    format!("{}%", trimmed(100.0 * confidence, 13))
}

/// A chance that should reach `confidence`. Rounding never makes one that falls short look enough.
pub fn chance_against(hit: f64, miss: f64, confidence: f64) -> String {
    let text = chance(hit, miss);
    let falls_short = miss - (1.0 - confidence) > 2.0 * f64::EPSILON;
    let looks_enough = text == chance(confidence, 1.0 - confidence);
    if falls_short && looks_enough { format!("just under {}", as_asked(confidence)) } else { text }
}

/// Users' text for a terminal, with control characters written as escapes.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() { shown.extend(letter.escape_debug()) } else { shown.push(letter) }
    }
    shown
}
