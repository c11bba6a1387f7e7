"""Prints a JSON line for each of many random platforms, with what SimGrid answers about it.

`answers.jsonl` is the output with the default options.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from platforms import Generator

HEAD = "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"


def usable(route: dict | None) -> dict | None:
    """SimGrid refuses to send over a route with neither links nor latency."""
    if route is None:
        return None
    route["links"] = [link for link in route["links"] if link[0] != "__loopback__"]
    return route if route["links"] or route["latency_s"] > 0 else None


def record(oracle: str, kind: str, number: int, most_pairs: int) -> dict:
    name = f"{kind}-{number}"
    generator = Generator(name)
    zone = generator.kinds[kind]()
    text = f"{HEAD}<platform version='4.1'>{zone.xml}</platform>\n"
    pairs = sorted({tuple(generator.random.sample(zone.hosts, 2)) for _ in range(most_pairs)})
    times = [step * 1.75 + 0.125 for step in range(16 if kind == "traces" else 0)]
    questions = [f"route {one} {other}" for one, other in pairs] + [f"sample {it}" for it in times]
    files = {"platform.xml": text, **generator.files}
    with tempfile.TemporaryDirectory() as folder:
        for file, content in files.items():
            Path(folder, file).write_text(content)
        command = [Path(oracle).resolve(), "platform.xml", "--log=no_loc"]
        done = subprocess.run(
            command,
            check=False,
            cwd=folder,
            input="\n".join(questions),
            text=True,
            capture_output=True,
        )
    if done.returncode != 0:
        sys.exit(f"SimGrid fails on {name}:\n{done.stderr}\n{text}")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    routes = [[*pair, usable(it)] for pair, it in zip(pairs, answers[: len(pairs)], strict=True)]
    samples = answers[len(pairs) :]
    return {
        "name": name,
        "files": files,
        "hosts": len(zone.hosts),
        "routes": routes,
        "samples": samples,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle", help="the program built from oracle.cpp")
    parser.add_argument("--each", type=int, default=2, help="platforms of each kind")
    parser.add_argument("--pairs", type=int, default=12, help="the most routes of each platform")
    options = parser.parse_args()
    for kind in Generator("").kinds:
        for number in range(options.each):
            case = record(options.oracle, kind, number, options.pairs)
            print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main()
