//! Says how near a time is to the least that it could be.

use crate::base::text::{figure, rough_percentage, time};

/// A time within this share of a floor is set by it.
const NEAR: f64 = 0.05;

/// Compares `seconds` with the highest of `floors`, each a cause and the time that it takes alone.
/// If that leaves much unexplained, `rest` says what else is known.
pub(super) fn describe(seconds: f64, floors: &[(&str, f64)], rest: &str) -> Option<String> {
    let floors = floors.iter().copied().filter(|floor| floor.1 > 0.0);
    let (cause, floor_s) = floors.reduce(|high, it| if it.1 > high.1 { it } else { high })?;
    let (ratio, floor) = (seconds / floor_s, time(floor_s));
    if ratio <= 1.0 + NEAR {
        return Some(format!("It is limited by {cause}, which alone takes {floor}."));
    }
    let gap = if ratio < 2.0 {
        format!("{} above", rough_percentage(ratio - 1.0))
    } else {
        format!("{} times", figure((10.0 * ratio).round() / 10.0))
    };
    Some(format!("That is {gap} the {floor} that {cause} alone takes: {rest}."))
}
