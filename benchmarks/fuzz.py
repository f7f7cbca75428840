"""Feeds the readers damaged copies of the samples, and lists what is not a clean refusal.

    python benchmarks/fuzz.py --seconds 120 [--seed N] [PARSER...]

A run fails on a traceback, a warning from numpy, a read that takes over 5 s, or a capture that
breaks the promises of `Capture`. Each such input is saved in the system's temporary folder.
"""

import argparse
import faulthandler
import gzip
import io
import json
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl

from framecost.config.reading import Reading
from framecost.errors import FramecostError
from framecost.readers.assemble import read_source, survey_source
from framecost.readers.capture import Capture
from framecost.readers.sources import find_sources

SAMPLES = Path(__file__).parent.parent / "captures" / "formats"
PIECES = [
    *(bytes([byte]) for byte in b",;\t|\n\r\"' #.-=:{}[]()/\\*%\0\xff0"),
    *(b"NaN", b"null", b"1e999", b"1e99", b"9" * 400, b"-1", b"avg", b"ms", b"fps", b"true"),
    *(b"[]", b"{}", b'""', b"1,000", b"12:00:00", b"\n\n", b"frame", b"EVENTS", b"sep="),
    *("µ".encode(), "²".encode(), "٣".encode(), "\u2028".encode(), b"\xef\xbb\xbf"),
]
VALUES = [b"0", b"-5", b"1e308", b"1e-320", b"9" * 25, b"null", b'""', b'"x"', b"[]", b"{}", b"[1]"]
OPTIONS = [
    Reading(by="map"),
    Reading(where={"map": "a"}),
    Reading(between=("1", "5")),
    Reading(time=("ms",), count=("*s",)),
    Reading(time=("Frame", "AI"), weight="actors"),
    Reading(decimal="comma", unit="fps"),
    Reading(kinds={"all": ("*",)}),
]


def seeds() -> dict[str, list[bytes]]:
    """Whole inputs for each parser."""

    def samples(*names: str) -> list[bytes]:
        return [(SAMPLES / name).read_bytes() for name in names]

    play = "# framecost: 1\nframe,time_s,map,actors,ms,gpu_ms,ai_ms,event\n" + "".join(
        f"{i},{i / 60:.3f},{'ab'[i // 20]},{i * 7 % 90},{5 + i / 9:.2f},3,1.5,{'go' * (i == 9)}\n"
        for i in range(40)
    )
    tables = [
        play,
        play.replace(",", "  "),
        "A\nactors,ms\n1,2.5\n2,3.5\n\nB\nactors,ms\n1,4.5\n2,5.5\navg,5\n",
        "| actors | time |\n|--|--|\n| 1k | 2 ms |\n| 2,000 | 3500 us |\n",
        'actors,samples,ms\n"1,000",5,"2.5"\n2,6,"3.5"\n',
        "actors,ms\n1,2,5\n2,3,75\n",
    ]
    book, sheet = openpyxl.Workbook(), io.BytesIO()
    for line in play.splitlines():
        book.active.append(line.split(","))
    book.save(sheet)
    pl.read_csv(play.encode(), skip_lines=1).write_parquet(parquet := io.BytesIO())
    columns = {
        "MsBetweenPresents": [16.5, 17.5],
        "TimeInSeconds": [0, 0.017],
        "Dropped": [False] * 2,
    }
    capframex = json.dumps({"Info": {"GPU": "A"}, "Runs": [{"CaptureData": columns}] * 2})
    paired = [
        {"ph": "BXiE"[i % 4], "name": ["Frame", "AI"][i % 2], "ts": i * 900, "dur": 9}
        for i in range(24)
    ]
    sweep = [(1000, 2.5), (2000, 4.75), (4000, 9.25), (8000, 19.5)]

    def listing(line: str, above: str = "", below: str = "") -> bytes:
        return (above + "".join(line % row + "\n" for row in sweep) + below).encode()

    return {
        "document": [
            listing(
                "| %d | %g |", "# Results\nWith 3 threads.\n\n| boids | ms |\n|-|-|\n", "\nDone."
            ),
            listing(
                "<tr><td>%d</td><td>%g</td></tr>", "<table><tr><th>boids<th>ms</tr>", "</table>"
            ),
            listing("│ %d │ %g │", "┌─┬─┐\n│ boids │ ms │\n├─┼─┤\n", "└─┴─┘\n"),
            listing("- %d boids: ~%g ms"),
            listing("%d - %g ± 2", "boids - fps\n"),
            b"method,100 boids,200 boids,2^10 boids\ngrid,1.5ms,2.5ms,1m2.5s\n",
        ],
        "harness": [
            listing("boids=%d\n\nreal\t0m%gs\nuser\t0m1.0s\nsys\t0m0.1s"),
            listing("flock/%d time:   [1.0 ms %g ms 30.0 ms]"),
            listing("BenchmarkFlock/%d-8 \t 100\t %g ns/op"),
            json.dumps({"grid": {f"{n} boids": {"mean_ms": ms} for n, ms in sweep}}).encode(),
            json.dumps(
                {
                    "results": [
                        {"command": "a", "mean": s, "times": [s], "parameters": {"n": str(n)}}
                        for n, s in sweep
                    ]
                }
            ).encode(),
        ],
        "table": [t.encode() for t in tables]
        + samples("semicolons.csv", "presentmon/100_actors.csv"),
        "unreal": [*samples("unreal.csv"), samples("unreal.csv")[0].replace(b",", b";")],
        "log": [*samples("game.log", "bevy.log"), b"Boid Count: 5, mode: a, FPS: 9.5\n" * 5],
        "json": [*samples("frames.jsonl"), b'{"a": {"actors": [1, 2], "ms": [1.5, 2.5]}}'],
        "trace": [*samples("chrome_trace.json", "tracy.csv"), json.dumps(paired).encode()],
        "results": [*samples("google_benchmark.json", "unity_results.json"), capframex.encode()],
        "packed": [sheet.getvalue(), parquet.getvalue(), gzip.compress(play.encode())],
        "counts": [
            *samples("counts_per_file.csv"),
            b"frame,n\n0,5\n3,7\n",
            b"time_s,n\n0,5\n0.01,7\n",
        ],
    }


def damaged(data: bytes, pick: random.Random) -> bytes:
    """The input after a few cuts, swaps and insertions."""
    for _ in range(pick.choice([1, 1, 2, 3, 8])):
        start = pick.randint(0, len(data))
        end = start + pick.choice([0, 1, 3, 40, 400])
        elsewhere = pick.randint(0, len(data))
        piece = pick.choice([b"", data[elsewhere : elsewhere + 60], *pick.sample(PIECES, 4)])
        # One value for another keeps the syntax whole, and so reaches the code behind it.
        if pick.random() < 0.7 and (words := list(re.finditer(rb'"[^"]*"|[\w.]+', data))):
            start, end = pick.choice(words).span()
            piece = pick.choice([piece, pick.choice(words)[0], pick.choice(VALUES)])
        if pick.random() < 0.15 and data[start:end]:
            data = data.replace(data[start:end], piece)[:100_000]
        else:
            data = data[:start] + (piece + data[end:]) * (pick.random() > 0.05)
    return data


def check(capture: Capture) -> None:
    """What the fit relies on."""
    certain = [capture.times[capture.time], *capture.counts.values(), *capture.loads.values()]
    certain += [
        c for c in (capture.weights, capture.frame_numbers, capture.clock_ms) if c is not None
    ]
    assert capture.frames
    assert all(np.isfinite(column).all() for column in certain)
    for column in (*certain, *capture.times.values(), *capture.scalers.values()):
        assert (column.shape, column.dtype) == ((capture.frames,), np.float64)
    assert all(event.row < capture.frames for event in capture.events)
    assert capture.parts is None or capture.parts.rows.max() < capture.frames


def attempt(parser: str, path: Path, pick: random.Random) -> str:
    """Read one input, and say how that ended."""
    capture, reading = path, pick.choice(OPTIONS) if pick.random() < 0.25 else Reading()
    if parser == "counts":
        capture, reading = SAMPLES / "presentmon" / "100_actors.csv", Reading(counts_from=str(path))
    started = time.process_time()
    try:
        for source in find_sources([capture], reading):
            for found in (survey_source if pick.random() < 0.3 else read_source)(source, reading):
                if isinstance(found, Capture):
                    check(found)
        outcome = "read"
    except FramecostError:
        outcome = "refused"
    assert time.process_time() - started < 5
    return outcome


def main() -> int:
    inputs = seeds()
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parsers", nargs="*", metavar="PARSER", help=", ".join(inputs))
    options.add_argument("--seconds", type=float, default=60, help="for all of them together")
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    parsers, pick = arguments.parsers or list(inputs), random.Random(arguments.seed)
    folder = Path(tempfile.mkdtemp(prefix="framecost-fuzz-"))
    warnings.simplefilter("error", RuntimeWarning)
    faults = set()
    for parser in parsers:
        outcomes: Counter[str] = Counter()
        path, deadline = folder / "input.txt", time.monotonic() + arguments.seconds / len(parsers)
        while time.monotonic() < deadline:
            path.write_bytes(damaged(pick.choice(inputs[parser]), pick))
            faulthandler.dump_traceback_later(30, exit=True)
            try:
                outcomes[attempt(parser, path, pick)] += 1
            except Exception as error:
                outcomes["failed"] += 1
                frames = traceback.extract_tb(error.__traceback__)
                frame = [frame for frame in frames if "site-packages" not in frame.filename][-1]
                if (place := f"{Path(frame.filename).name}:{frame.lineno}") not in faults:
                    faults.add(place)
                    print(f"{place} {error!r:.150} {path.rename(folder / f'{len(faults)}.txt')}")
        print(parser, dict(outcomes), flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
