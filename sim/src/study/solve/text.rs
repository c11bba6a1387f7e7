//! Numbers and times as the calculator shows them.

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
