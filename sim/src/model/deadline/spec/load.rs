//! The three forms of outside load.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::formats::table::Table;
use crate::base::formats::units::{Fraction, Seconds};
use crate::model::deadline::grid::Load;
use crate::model::stream::{Quantity, ValueOr};
use crate::platform::Profile;

/// A fraction for fluid load, or a table. `Size` is that of a job or of a transfer.
pub(super) type LoadSpec<Size> = ValueOr<Fraction, LoadTable<Size>>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub(super) struct LoadTable<Size> {
    /// The part of the capacity that other users take on average.
    utilization: Option<Fraction>,
    /// The mean size of their jobs or transfers, which then queue with ours. Without it, the load is fluid.
    mean_size: Option<Size>,
    /// Pairs of a time and the load from then on, in place of `utilization`.
    trace: Option<Vec<(Seconds, Fraction)>>,
    /// A CSV file with the columns `time` and `load`, in place of `trace`.
    file: Option<String>,
    /// The time after which the trace starts over.
    period: Option<Seconds>,
}

/// Checks the load written at `path`, if there is one.
pub(super) fn check<Size: Quantity>(
    spec: Option<&LoadSpec<Size>>,
    document: &Document,
    path: &str,
) -> Result<Option<Load>, Diagnostic> {
    let error =
        |key: &str, message: &str| document.error(&format!("{path}.{key}"), message).split_help();
    let below_one = |&Fraction(load)| match load < 1.0 {
        true => Ok(load),
        false => Err(error("utilization", "a constant load of 1 leaves nothing; give less")),
    };
    let table = match spec {
        None => return Ok(None),
        Some(ValueOr::Value(load)) => return Ok(Some(Load::Fluid(below_one(load)?))),
        Some(ValueOr::Table(table)) => table,
    };
    let mean_size = table.mean_size.map(Size::value);
    let mut profile = Profile::default();
    match (&table.utilization, mean_size, &table.trace, &table.file, table.period) {
        (Some(_), Some(0.0), ..) => {
            return Err(error(
                "mean_size",
                "`mean_size` must be positive; remove it for a fluid load",
            ));
        }
        (Some(load), _, None, None, None) => {
            let utilization = below_one(load)?;
            let extraneous = mean_size.filter(|_| utilization > 0.0);
            let extraneous =
                extraneous.map(|mean_size| Load::Extraneous { utilization, mean_size });
            return Ok(extraneous.or(Some(Load::Fluid(utilization))));
        }
        (None, None, Some(points), None, _) => {
            for (position, (time, load)) in points.iter().enumerate() {
                let pushed = profile.push(time.0, load.0);
                pushed.map_err(|message| error(&format!("trace.{position}"), &message))?;
            }
        }
        (None, None, None, Some(name), _) => {
            read_trace(&document.file(&format!("{path}.file"), name)?, &mut profile)?;
        }
        _ => {
            let message = "these keys give no load; give `utilization` and perhaps `mean_size`, \
                           or one of `trace` and `file` and perhaps `period`";
            return Err(document.error(path, message).split_help());
        }
    }
    if profile.points.is_empty() {
        return Err(error("file", "the trace is empty; give it a time and a load"));
    }
    if let Some(period) = table.period {
        profile.repeat(period.0).map_err(|message| error("period", &message))?;
    }
    Ok(Some(Load::Trace(profile)))
}

fn read_trace(source: &crate::Source, profile: &mut Profile) -> Result<(), Diagnostic> {
    let table = Table::read(source, "load")?;
    let times: Vec<Seconds> = table.parse(table.column("time")?)?;
    let loads: Vec<Fraction> = table.parse(table.column("load")?)?;
    for (row, (time, load)) in times.into_iter().zip(loads).enumerate() {
        profile.push(time.0, load.0).map_err(|message| table.error(row, message).split_help())?;
    }
    Ok(())
}
