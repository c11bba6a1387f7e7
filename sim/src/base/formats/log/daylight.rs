//! Undoes a change of daylight saving time in dates that have no offset from UTC.
//!
//! Such a log does not give its time zone. A change is assumed only on a night when clocks may
//! change, and only if the log shows it: times run backwards, or an hour is missing.

use jiff::Timestamp;
use jiff::civil::Weekday;
use jiff::tz::Offset;

use super::Log;

const HOUR_S: f64 = 3600.0;
/// How far a logged run time may be from the dates around it, or a start from the end before it.
const SLACK_S: f64 = 60.0;

type Instants = Vec<Option<f64>>;

/// The start of the hour of `time_s`, if clocks may skip or repeat that hour: early on a Sunday in
/// spring or autumn.
fn hour_of_change(time_s: f64) -> Option<f64> {
    if time_s.rem_euclid(86_400.0) >= 4.0 * HOUR_S {
        return None;
    }
    let date = Offset::UTC.to_datetime(Timestamp::from_second(time_s as i64).ok()?);
    (date.weekday() == Weekday::Sunday && [3, 4, 9, 10, 11].contains(&date.month()))
        .then(|| (time_s / HOUR_S).floor() * HOUR_S)
}

fn at(times: &Instants, row: usize) -> Option<f64> {
    times.get(row).copied().flatten()
}

/// `times` are the submissions, starts and ends by row, and `seconds` the run times of `rows`.
pub(super) fn undo_changes(
    mut times: [&mut Instants; 3],
    rows: &[usize],
    seconds: Option<&[f64]>,
    log: &mut Log,
) {
    if let Some(hour_s) = repeated_hour(&times, rows, seconds) {
        unfold(&mut times, rows, seconds, hour_s);
        log.remark("the clocks went back an hour during the run, which is allowed for");
    }
    if let Some(hour_s) = seconds.and_then(|seconds| skipped_hour(&times, rows, seconds)) {
        let later = times.iter_mut().flat_map(|it| it.iter_mut().flatten());
        later.filter(|time| **time >= hour_s).for_each(|time| *time -= HOUR_S);
        log.remark("the clocks went forward an hour during the run, which is allowed for");
    }
}

/// Finds where clocks went back: the first row at which a rising column jumps backwards within an
/// hour that may be repeated. Returns the row and the start of that hour.
fn fall(times: &Instants, rows: &[usize]) -> Option<(usize, f64)> {
    let dated: Vec<_> = rows.iter().filter_map(|&row| Some((row, at(times, row)?))).collect();
    let falls = || dated.windows(2).filter(|pair| pair[1].1 < pair[0].1 - HOUR_S / 4.0);
    if falls().count() > 1 + dated.len() / 100 {
        return None;
    }
    falls().find_map(|pair| {
        let hour_s = hour_of_change(pair[1].1)?;
        (pair[0].1 < hour_s + HOUR_S).then_some((pair[1].0, hour_s))
    })
}

fn repeated_hour(
    times: &[&mut Instants; 3],
    rows: &[usize],
    seconds: Option<&[f64]>,
) -> Option<f64> {
    let [_, starts, ends] = times;
    // A task that ran across the change ends an hour too soon.
    let across = rows.iter().zip(seconds.unwrap_or_default()).filter_map(|(&row, seconds)| {
        let (start_s, end_s) = (at(starts, row)?, at(ends, row)?);
        ((start_s + seconds - end_s - HOUR_S).abs() < SLACK_S).then_some((start_s, end_s))
    });
    let across = across.reduce(|a, b| (a.0.max(b.0), a.1.min(b.1)));
    let by_order = times.iter().find_map(|times| fall(times, rows)).map(|(_, hour_s)| hour_s);
    by_order.or_else(|| {
        let (last_start_s, first_end_s) = across?;
        let hours = (0..24 * 31).map(|back| first_end_s - f64::from(back) * HOUR_S);
        hours.filter_map(hour_of_change).find(|&hour_s| last_start_s < hour_s + HOUR_S)
    })
}

/// Adds an hour to the times after clocks went back. A time within the repeated hour counts as
/// after the change if its column has already jumped back, or if its row is inconsistent otherwise.
fn unfold(times: &mut [&mut Instants; 3], rows: &[usize], seconds: Option<&[f64]>, hour_s: f64) {
    let is_repeated = |time_s: f64| (hour_s..hour_s + HOUR_S).contains(&time_s);
    for column in times.iter_mut() {
        let fallen = fall(column, rows).map_or(usize::MAX, |(row, _)| row);
        for (row, time) in column.iter_mut().enumerate() {
            let is_after =
                |time: &&mut f64| **time >= hour_s + HOUR_S || is_repeated(**time) && row >= fallen;
            time.as_mut().filter(is_after).into_iter().for_each(|time| *time += HOUR_S);
        }
    }
    let [submits, starts, ends] = times;
    for (place, &row) in rows.iter().enumerate() {
        let Some(start_s) = at(starts, row) else { continue };
        let seconds = seconds.map(|seconds| seconds[place]);
        let least_s =
            at(ends, row).zip(seconds).map(|(end_s, seconds)| end_s - seconds - HOUR_S / 2.0);
        let is_early = [at(submits, row), least_s].into_iter().flatten().any(|it| start_s < it);
        let start_s = start_s + if is_repeated(start_s) && is_early { HOUR_S } else { 0.0 };
        starts[row] = Some(start_s);
        let least_s = start_s + seconds.map_or(0.0, |seconds| seconds - HOUR_S / 2.0);
        if let Some(end_s) = at(ends, row).filter(|&it| is_repeated(it) && it < least_s) {
            ends[row] = Some(end_s + HOUR_S);
        }
    }
}

/// Finds where clocks went forward: an hour with no logged time, though a task should have ended in
/// it, and that task's end or another's start is logged just an hour later.
fn skipped_hour(times: &[&mut Instants; 3], rows: &[usize], seconds: &[f64]) -> Option<f64> {
    let begins = if times[1].is_empty() { &times[0] } else { &times[1] };
    let due = rows.iter().zip(seconds).filter_map(|(&row, seconds)| {
        let due_s = at(begins, row)? + seconds;
        Some((due_s, hour_of_change(due_s)?, at(begins, row)?))
    });
    let due: Vec<_> = due.filter(|&(_, hour_s, begin_s)| begin_s < hour_s).collect();
    if due.is_empty() {
        return None;
    }
    let mut dates: Vec<f64> = times.iter().flat_map(|it| it.iter().flatten().copied()).collect();
    dates.sort_unstable_by(f64::total_cmp);
    let has_date = |from_s: f64, to_s: f64| {
        dates.get(dates.partition_point(|&date| date < from_s)).is_some_and(|&date| date < to_s)
    };
    let is_skipped = |&&(due_s, hour_s, _): &&(f64, f64, f64)| {
        !has_date(hour_s, hour_s + HOUR_S)
            && has_date(due_s + HOUR_S - 1.0, due_s + HOUR_S + SLACK_S)
    };
    due.iter().find(is_skipped).map(|&(_, hour_s, _)| hour_s)
}
