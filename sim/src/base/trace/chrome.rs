//! Traces in the Chrome trace event format, which Perfetto opens.

use std::io;

use serde_json::{Map, Value, json};

use super::{Span, Trace};

/// Writes each trace as a process and each lane as a thread. The format forbids spans of one thread
/// to overlap, so those that do move to extra threads beside it.
///
/// # Errors
/// Those of `out`.
pub fn write_chrome(traces: &[Trace], mut out: impl io::Write) -> io::Result<()> {
    out.write_all(br#"{"version":1,"displayTimeUnit":"ms","traceEvents":["#)?;
    let mut separator = "\n";
    let mut emit =
        |event: Value| write!(out, "{}{event}", std::mem::replace(&mut separator, ",\n"));
    let mut threads = traces.len();
    for (pid, trace) in (1..).zip(traces) {
        emit(
            json!({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": trace.label}}),
        )?;
        let mut spans: Vec<_> = trace.spans().collect();
        spans.sort_by(|a, b| a.lane.cmp(&b.lane).then(a.start_s.total_cmp(&b.start_s)));
        for spans in spans.chunk_by(|a, b| a.lane == b.lane) {
            let name = &trace.lanes[spans[0].lane as usize].name;
            let mut busy_until: Vec<f64> = Vec::new();
            for span in spans {
                let free = busy_until.iter().position(|&end| end <= span.start_s);
                let track = free.unwrap_or(busy_until.len());
                let tid = threads + 1 + track;
                if free.is_none() {
                    busy_until.push(0.0);
                    let args = json!({"name": name});
                    emit(
                        json!({"ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": args}),
                    )?;
                }
                busy_until[track] = span.end_s;
                emit(complete_event(span, pid, tid))?;
            }
            threads += busy_until.len();
        }
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

fn complete_event(span: &Span, pid: u32, tid: usize) -> Value {
    // Whole microseconds, so that rounding cannot make neighbours overlap.
    let [start, end] = [span.start_s, span.end_s].map(|seconds| (seconds * 1e6).round());
    let args: Map<_, _> = span.facts.iter().map(|&(name, x)| (name.into(), x.into())).collect();
    json!({
        "ph": "X", "pid": pid, "tid": tid, "ts": start, "dur": end - start,
        "cat": span.activity.name(), "name": span.label, "args": args,
    })
}
