"""Writes attempts in the layouts of Nextflow, sacct and GNU parallel."""

from collections.abc import Collection
from datetime import UTC, datetime

from cluster import GB, Attempt, Job

EPOCH = 1_772_445_600.0
DEFAULT_FIELDS = [
    "task_id",
    "hash",
    "native_id",
    "name",
    "status",
    "exit",
    "submit",
    "duration",
    "realtime",
    "%cpu",
    "peak_rss",
    "peak_vmem",
    "rchar",
    "wchar",
]
ALL_FIELDS = [*DEFAULT_FIELDS, "cpus", "memory", "attempt", "start", "complete", "hostname"]


def _date(seconds: float) -> datetime:
    return datetime.fromtimestamp(EPOCH + seconds, UTC).replace(tzinfo=None)


def _span(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return " ".join(
        f"{n}{unit}" for n, unit in ((minutes // 60, "h"), (minutes % 60, "m"), (rest, "s")) if n
    )


def nextflow(
    job: Job,
    attempts: list[Attempt],
    fields: list[str],
    *,
    is_raw: bool,
    is_local: bool,
    cached: Collection[int] = (),
) -> str:
    """The local executor submits a task only once it fits, so its wait does not show. Cached tasks ran a day earlier."""

    def date(seconds: float) -> str:
        return (
            str(round((EPOCH + seconds) * 1000))
            if is_raw
            else _date(seconds).isoformat(" ", "milliseconds")
        )

    def span(seconds: float) -> str:
        return str(round(seconds * 1000)) if is_raw else _span(seconds)

    def size(amount: float) -> str:
        return str(round(amount)) if is_raw else f"{round(amount / GB, 1):g} GB"

    lines = ["\t".join(fields)]
    for a in attempts:
        shift_s = -86_400 if a.position in cached else 0
        submit_s = a.start_s - job.delay_s if is_local else a.ready_s
        used = size(a.task.memory) if a.succeeded else "-"
        row = {
            "task_id": a.serial, "hash": f"{a.serial * 37 % 256:02x}/{a.serial * 2654435761 % 16**6:06x}", "native_id": 4000 + a.serial,
            "name": f"MAIN:{a.task.type}" + (f" ({a.task.tag})" if a.task.tag else ""),
            "status": "CACHED" if shift_s else "COMPLETED" if a.succeeded else "FAILED", "exit": 0 if a.succeeded else 137,
            "submit": date(submit_s + shift_s), "start": date(a.start_s + shift_s), "complete": date(a.end_s + shift_s),
            "duration": span(a.end_s - submit_s), "realtime": span(a.end_s - a.start_s),
            "%cpu": f"{100 * min(a.task.cores, a.request.cores):.1f}" + "%" * (not is_raw) if a.succeeded else "-",
            "peak_rss": used, "peak_vmem": used, "rchar": used, "wchar": used,
            "cpus": a.request.cores, "memory": size(a.request.memory), "attempt": a.number, "hostname": f"node{a.host + 1:02}",
        }  # fmt: skip
        lines.append("\t".join(str(row[name]) for name in fields))
    return "\n".join(lines) + "\n"


def _clock(seconds: float) -> str:
    days, rest = divmod(round(seconds), 86_400)
    return f"{days}-" * (days > 0) + f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def sacct(attempts: list[Attempt], limit_s: float) -> str:
    """One job array. A job that ran as long as the limit has timed out."""
    lines = [
        "JobID|JobName|Submit|Start|End|Elapsed|State|NodeList|AllocCPUS|ReqMem|TotalCPU|MaxRSS|Timelimit"
    ]
    for a in sorted(attempts, key=lambda a: a.position):
        submit, start, end = (_date(round(s)).isoformat() for s in (a.ready_s, a.start_s, a.end_s))
        seconds = round(a.end_s) - round(a.start_s)
        state, step = (
            ("TIMEOUT", "CANCELLED") if a.task.seconds >= limit_s else ("COMPLETED", "COMPLETED")
        )
        times, place = f"{start}|{end}|{_clock(seconds)}", f"node{a.host + 1:02}|{a.request.cores}"
        cpu = _clock(seconds * min(a.task.cores, a.request.cores))
        lines.append(
            f"880_{a.position}|{a.task.type}|{submit}|{times}|{state}|{place}|{a.request.memory / GB:g}G|{cpu}||{_clock(limit_s)}"
        )
        lines.append(
            f"880_{a.position}.batch|batch|{start}|{times}|{step}|{place}||{cpu}|{round(a.task.memory / 1024)}K|"
        )
    return "\n".join(lines) + "\n"


def command(position: int) -> str:
    return f"./score in/{position}.dat"


def joblog(attempts: list[Attempt], failed: Collection[int] = ()) -> str:
    lines = ["Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"]
    for a in attempts:
        times = f"{EPOCH + a.start_s:.3f}\t{a.end_s - a.start_s:10.3f}"
        lines.append(
            f"{a.position + 1}\t:\t{times}\t0\t0\t{int(a.position in failed)}\t0\t{command(a.position)}"
        )
    return "\n".join(lines) + "\n"
