"""Tables of many sparse counts are parsed in pieces, and held as small integers."""

import json

import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.readers import limits
from framecost.readers.text import wide


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(wide, "_PIECE_BYTES", 20_000)
    dice = np.random.default_rng(0)
    counts = (dice.integers(1, 9, (12, 600)) * (dice.random((12, 600)) < 0.2)).repeat(10, axis=0)
    table = pd.DataFrame(counts).add_prefix("SM_Rock_")
    table.loc[100:, "SM_Rock_1"] = 100_000
    table.insert(0, "ms", (2 + counts.sum(axis=1) / 100 + dice.random(120) / 10).round(3))
    return table


def assert_narrow(capture, counts):
    assert {n: c.tolist() for n, c in capture.counts.items()} == counts.to_dict("list")
    assert sum(count.nbytes for count in capture.counts.values()) < 2.1 * counts.size


def test_a_wide_table_keeps_every_value_in_two_bytes_a_cell(read, read_all, table):
    counts = table.drop(columns="ms")
    assert_narrow(read(table.to_csv(index_label="frame")), counts)
    assert_narrow(read_all(table)[0], counts)


def test_a_row_with_a_late_gap_is_dropped_from_a_wide_table(read, table):
    gapped = table.astype({"SM_Rock_7": float})
    gapped.loc[90, "SM_Rock_7"] = np.nan
    capture = read(gapped.to_csv(index_label="frame").replace("\n", "\n\n"))
    assert_narrow(capture, table.drop(index=90, columns="ms"))
    assert capture.dropped == {"no SM_Rock_7": 1}


def test_sums_of_small_counts_do_not_overflow(read, table):
    table[["SM_Rock_2", "SM_Rock_3"]] = 30_000
    capture = read(table.to_csv(), kinds={"both": ["SM_Rock_2", "SM_Rock_3"]}, count=["SM_*"])
    assert set(capture.counts["both"]) == {60_000}


def test_unreal_stats_that_begin_in_a_later_piece_are_zero_before(read, table):
    table.iloc[:70, 400:] = 0
    counts = table.drop(columns="ms").add_prefix("ActorCount/")
    header = ["EVENTS", "FrameTime", *counts]
    rows = [["", *map(str, row)] for row in table.astype(object).to_numpy()]
    rows = [header[:401], *(row[:401] for row in rows[:70]), *rows[70:], header]
    content = "".join(",".join(row) + "\n" for row in rows) + "[HasHeaderRowAtEnd],1\n"
    assert_narrow(read(content), counts)
    assert_narrow(read(content.replace("\n,", "\n\n,")), counts)


def test_an_asset_is_a_count_whatever_its_name_sounds_like(read, table):
    odd = ["Clock_Tower", "SM_Start", "SM_Wall_S", "BP_TimeBomb", "SM_Fan", "Mesh_MB", "SM_Stage"]
    table = table.rename(columns=dict(zip(table.columns[10:], odd, strict=False)))
    others = {"gc_ms": (table.index % 40 == 0) * 1, "player_health": 100 - table.index // 50}
    capture = read(table.assign(**others).to_csv(index_label="frame"))
    assert_narrow(capture, table.drop(columns="ms"))


def test_narrow_counts_give_the_model_that_floats_give(monkeypatch):
    monkeypatch.setattr(limits, "WIDE_COLUMNS", 100)
    dice = np.random.default_rng(0)
    counts = (dice.integers(1, 128, (60, 110)) * (dice.random((60, 110)) < 0.1)).repeat(10, axis=0)
    ms = (2 + counts @ dice.uniform(1e-3, 2e-3, 110)) * dice.lognormal(0, 0.01, 600)
    ms[::97] += 20
    table = pd.DataFrame(counts).add_prefix("SM_Rock_").assign(frame=range(600), ms=ms)
    table = table.assign(draw_ms=0.8 * ms, heap_mb=100 + counts.sum(axis=1) / 100)
    narrow = framecost.fit(table).to_json()
    monkeypatch.setattr(limits, "WIDE_COLUMNS", 10_000)
    assert json.loads(narrow) == json.loads(framecost.fit(table).to_json())
