//! One metric of each policy, against something that was varied.

use super::{Chart, Style};
use crate::Estimate;

/// What a policy scored for one value of the varied thing.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub(crate) policy: &'a str,
    pub(crate) label: &'a str,
    pub(crate) estimate: Estimate,
}

/// A curve for each position in the list of policies. Values that are numbers in one unit make a
/// numeric axis, and any others are categories.
pub(crate) fn compare(
    title: &str,
    [x_label, y_label]: [&str; 2],
    columns: &[(&str, Vec<Cell>)],
) -> Chart {
    let policies = columns.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
    let names = (0..policies).map(|position| {
        name(position, columns.iter().filter_map(|(_, cells)| cells.get(position)).collect())
    });
    let mut chart = Chart::new(title, [x_label, y_label], Style::Lines, names);
    let values: Vec<_> = columns.iter().map(|(value, _)| *value).collect();
    let xs = match crate::base::numbers::numbers(&values) {
        Some((numbers, "")) => numbers,
        Some((numbers, unit)) => {
            chart.x_label = format!("{x_label} ({unit})");
            numbers
        }
        None => {
            chart.style = Style::Points;
            chart.categories = values.iter().map(|&value| value.to_owned()).collect();
            (0..values.len()).map(|position| position as f64).collect()
        }
    };
    let mut ordered: Vec<_> = xs.into_iter().zip(columns).collect();
    ordered.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (x, (_, cells)) in ordered {
        for (position, Cell { estimate, .. }) in cells.iter().enumerate() {
            let Some(mean) = estimate.mean else { continue };
            chart.push(position, x, mean);
            chart.series[position].ci95.push(estimate.ci95.unwrap_or(0.0));
        }
    }
    chart
}

/// A label holds the policy's parameters, so it changes when one of them is what varies.
fn name(position: usize, cells: Vec<&Cell>) -> String {
    if cells.iter().all(|cell| cell.label == cells[0].label) {
        cells[0].label.to_owned()
    } else if cells.iter().all(|cell| cell.policy == cells[0].policy) {
        format!("{} (policies.{position})", cells[0].policy)
    } else {
        format!("policies.{position}")
    }
}
