"""A small file that stands for a huge table is refused before the table is built."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import openpyxl
import polars as pl
import pytest

from framecost import processes
from framecost.errors import FramecostError
from framecost.readers import isolated, limits

WIDE = [f"mobs_{i}" for i in range(5000)]
TOO_MANY = limits.MAX_ROWS + 1


def parquet(frame):
    frame.write_parquet(stream := io.BytesIO(), compression="uncompressed")
    return stream.getvalue()


def stray_cell():
    book = openpyxl.Workbook()
    book.active.append(["n", "ms"])
    book.active["XFD20000"] = 1
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def trace():
    frames = [{"ph": "X", "name": "Frame", "ts": i, "dur": 1} for i in range(30_000)]
    return json.dumps(frames + [{"ph": "C", "name": n, "args": {"value": 1}} for n in WIDE])


def unity():
    groups = [{"Name": "FrameTime", "Samples": [1] * 30_000}]
    groups += [{"Name": name, "Samples": [1]} for name in WIDE]
    return json.dumps({"Results": [{"Name": "T", "SampleGroups": groups}]})


def capframex():
    runs = [{"MsBetweenPresents": [1] * 30_000}, {n: [1] for n in ["MsBetweenPresents", *WIDE]}]
    return json.dumps({"Runs": [{"CaptureData": run} for run in runs]})


SMALL_BUT_HUGE = {
    "gzip": ("rows", lambda: gzip.compress(b"n,ms\n" + b"1,2\n" * TOO_MANY, 1)),
    "short rows": (
        "cells",
        lambda: ",".join(["ms", *WIDE]) + ("\n1" + ",1" * 5000) * 40 + "\n1" * 30_000 + "\n",
    ),
    "unreal": (
        "cells",
        lambda: "EVENTS,FrameTime," + ",".join(f"Ticks/{n}" for n in WIDE) + "\n,1,2" * 30_000,
    ),
    "unreal lines": (
        "rows",
        lambda: gzip.compress(b"EVENTS,FrameTime\n,1\n" + b"\n" * TOO_MANY, 1),
    ),
    "events": ("events", lambda: "n,ms,event\n" + "1,2,\n" * 300 + f"1,2,{'a;' * 999}\n" * 5001),
    "log": ("lines", lambda: gzip.compress(b"n=1 ms=2\n" * 9 + b"\n" * limits.MAX_LINES, 1)),
    "log keys": (
        "cells",
        lambda: " ".join(f"k{i}=1" for i in range(190)) + " ms=2\n" + "ms=2\n" * 700_000,
    ),
    "json": ("times its size", lambda: gzip.compress(b"[" + b'{"a":1},' * 3_000_000 + b"{}]")),
    "json keys": ("cells", lambda: json.dumps([{name: 1} for name in WIDE] * 6)),
    "trace": ("cells", trace),
    "unity": ("cells", unity),
    "capframex": ("cells", capframex),
    "parquet": ("rows", lambda: parquet(pl.select(ms=pl.repeat(2, TOO_MANY, dtype=pl.Int8)))),
    "parquet text": (
        "bytes of text",
        lambda: parquet(pl.select(pl.repeat("x" * 100_000, 20_000, dtype=pl.Categorical))),
    ),
    "workbook": ("cells", stray_cell),
}


@pytest.mark.parametrize("case", SMALL_BUT_HUGE)
def test_a_file_past_a_limit_is_refused_with_that_limit(refusal, case):
    what, make = SMALL_BUT_HUGE[case]
    message = refusal(make())
    assert what in message
    assert "the limit" in message


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("case", ["gzip", "short rows", "unreal", "trace", "unity", "parquet"])
def test_the_refusal_comes_before_the_memory_is_taken(write, case):
    code = (
        "import framecost, pathlib, sys; status = pathlib.Path('/proc/self/status').read_text\n"
        "try: framecost.inspect(sys.argv[1])\n"
        "except framecost.FramecostError: print(status().split('VmHWM:')[1])"
    )
    path = write("capture.csv", SMALL_BUT_HUGE[case][1]())
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, check=True)
    assert int(done.stdout.split()[0]) < 400_000  # In kB. Each table would take over 1 GB to fit.


def test_joined_counts_are_held_to_the_limit(refusal, write):
    log = write("counts.csv", ",".join(["frame", *WIDE]) + ("\n0" + ",1" * 5000) * 2 + "\n")
    frames = "frame,ms\n" + "".join(f"{i},2\n" for i in range(110_000))
    assert "the limit is 1,000,000,000" in refusal(frames, counts_from=log)


@pytest.mark.parametrize(("rows", "columns"), [(10**7, 12), (100_000, 300), (20_000, 5002)])
def test_the_largest_captures_that_games_write_are_within_the_limits(rows, columns):
    assert limits.check_table("capture.csv", rows, columns) is None


def test_a_decoder_that_aborts_is_an_error_in_its_file_and_the_next_is_read(read, refusal):
    whole = parquet(pl.DataFrame({"actors": [5, 9], "ms": [10.5, 20.25]}))
    # The footer's list of columns, made to claim two billion of them.
    start = len(whole) - 8 - int.from_bytes(whole[-8:-4], "little")
    footer = whole[start:-8].replace(b"\x19\x3c", b"\x19\xfc\xff\xff\xff\xff\x07", 1)
    damaged = whole[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1"
    assert "is damaged" in refusal(damaged)
    with pytest.raises(FramecostError, match=r"^import os; os\.abort\(\): is damaged"):
        isolated.call(exec, "import os; os.abort()", {})
    assert read(whole).times["ms"].tolist() == [10.5, 20.25]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_a_decoder_cannot_take_more_than_its_cap():
    assert isolated.call(eval, "len(bytes(10**6))", {}) == 10**6
    with pytest.raises(FramecostError, match="over 4 GB"):
        isolated.call(eval, f"len(bytes({processes.MAX_MEMORY_BYTES}))", {})


def test_an_archive_that_unpacks_past_the_limit_is_not_unpacked(refusal):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = limits.MAX_DECODED_BYTES + 1
    assert "unpacks to over 1 GB" in refusal(stream.getvalue())
