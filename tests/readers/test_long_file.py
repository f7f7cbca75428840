"""A long table is parsed straight from the disk, and gives what the whole text would."""

import json
import tracemalloc

import numpy as np
import pytest

import framecost
from benchmarks.simulate import TROUBLED, Play, make_game, simulate
from framecost.errors import FramecostError
from framecost.readers import limits
from framecost.readers.text import long_file, wide

MIDDLE = 6000


@pytest.fixture
def shorten(monkeypatch):
    """Makes a file of 300 kB count as long."""

    def apply():
        monkeypatch.setattr(long_file, "LONG_BYTES", 250_000)
        monkeypatch.setattr(long_file, "_END_BYTES", 110_000)
        monkeypatch.setattr(wide, "_PIECE_BYTES", 50_000)
        monkeypatch.setattr(limits, "LONG_ROWS", 0)

    return apply


@pytest.fixture(scope="module")
def lines():
    table = simulate(make_game(3), Play(frames=12_000, **TROUBLED), 3)
    return table.assign(event="").to_csv(index=False, lineterminator="\n").splitlines(True)


def outcome(path):
    try:
        return json.loads(framecost.fit(path).to_json())
    except FramecostError as error:
        return str(error)


def in_middle(text):
    return lambda lines: "".join([*lines[:MIDDLE], text, *lines[MIDDLE + 1 :]])


WAYS = {
    "clean": "".join,
    "CRLF and a byte order mark": lambda lines: "\ufeff" + "".join(lines).replace("\n", "\r\n"),
    "a recorder's": lambda lines: "# framecost: 1\n# platform: Déck\n" + "".join(lines),
    "cut": lambda lines: "".join(lines)[:-12],
    "zeros after a crash": lambda lines: "".join(lines) + "\0" * 50,
    "empty rows at the end": lambda lines: "".join(lines) + "\n\n\n",
    "semicolons": lambda lines: "".join(lines).replace(",", ";").replace(".", ","),
    "an event": in_middle("5999,1,2,3,4,9.5,autosave\n"),
    "a quoted event": in_middle('5999,1,2,3,4,9.5,"load, then save"\n'),
    "an event that is not ASCII": in_middle("5999,1,2,3,4,9.5,größe\n"),
    "a large count": in_middle("5999,70000,2,3,4,9.5,\n"),
    "a gap": in_middle("5999,,2,3,4,9.5,\n"),
    "an empty row": in_middle("\n"),
    "a comment": in_middle("# paused\n"),
    "a damaged cell": in_middle("5999,1,2,3,4,9.5.1,\n"),
    "too many cells": in_middle("5999,1,2,3,4,9.5,a,b\n"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_long_file_gives_what_its_whole_text_gives(tmp_path, lines, shorten, way):
    (path := tmp_path / "play.csv").write_bytes(WAYS[way](lines).encode())
    whole = outcome(path)
    shorten()
    assert outcome(path) == whole


def test_a_long_log_is_not_read_from_its_ends_alone(read, shorten):
    shorten()
    capture = read("".join(f"PERF boids={n % 90} frame={n % 7 + 9}ms\n" for n in range(12_000)))
    assert capture.frames == 12_000


def test_a_long_capture_takes_under_fifty_bytes_a_frame(tmp_path, monkeypatch):
    monkeypatch.setattr(wide, "_PIECE_BYTES", 500_000)
    frames = 1_500_000
    table = simulate(make_game(3), Play(frames=frames, **TROUBLED), 3)
    framecost.fit(table.head(3000))  # Imports are no part of it.
    table.to_csv(path := tmp_path / "play.csv", index=False)
    tracemalloc.start()
    model = framecost.fit(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    costs = json.loads(model.to_json())["channels"]["ms"]["costs"]
    assert np.allclose([c["ms"] for c in costs.values()], [*make_game(3).costs.values()], rtol=0.1)
    assert peak < 50 * frames
