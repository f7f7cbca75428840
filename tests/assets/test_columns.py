"""Which columns of a capture are assets, and which of them the summary shows."""

import numpy as np
import pandas as pd
import pytest

import framecost
from framecost.reports.summary import print_models


def make_table(names, rows=200):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.poisson(3, (rows, len(names))), columns=names)
    counts[names[-1]] = rng.integers(0, 2, rows)
    return counts.assign(ms=(1 + 0.05 * counts.sum(axis=1)) * rng.normal(1, 0.005, rows))


def write_catalogue(folder, names):
    pd.DataFrame({"asset": names, "triangles": range(len(names))}).to_csv(
        folder / "assets.csv", index=False
    )
    return folder / "assets.csv"


def test_a_catalogued_column_is_a_count_whatever_its_name_and_values(tmp_path):
    names = ["Npcs", "Clock", "Camera_X", "Engine", "Battery", "Triangles", "Wall"]
    data = make_table(names).assign(frame=range(200))
    model = framecost.fit(data, assets=write_catalogue(tmp_path, [*names, "Frame"]))
    assert [name for name, kind in model.counts.items() if kind.spread] == names
    plain = framecost.fit(make_table(names), assets=write_catalogue(tmp_path, names))
    assert list(plain.counts) == names


def test_a_rare_asset_among_many_is_no_setting():
    names = [f"SM_Npc_{n}" for n in range(25)] + ["SM_Wall"]
    assert list(framecost.fit(make_table(names)).counts) == names


def test_a_table_that_only_borrows_unreals_time_names_keeps_its_counts():
    names = ["BP_Grass", "BP_Lamp_C", "BP_Doors"]
    data = make_table(names).eval("GameThreadTime = 0.9 * ms").rename(columns={"ms": "FrameTime"})
    assert set(framecost.fit(data).counts) == set(names)


def test_too_few_assets_are_not_blamed_on_their_names(tmp_path):
    names = ["SM_Crate", "SM_Lamp"]
    with pytest.raises(framecost.FramecostError, match=r"only 2 of its assets .* without --assets"):
        framecost.fit(make_table(names), assets=write_catalogue(tmp_path, names))


def test_absent_kinds_get_no_rows_where_no_cost_is_clear(capsys):
    data = make_table(["npcs", "doors"]).assign(ms=np.tile([4.0, 4.1], 100))
    absent = {f"unused_{n}": 0 for n in range(20)}
    print_models({"": framecost.fit(data.assign(**absent))}, None, None)
    rows = [line.split()[0] for line in capsys.readouterr().out.splitlines()[2:5]]
    assert sorted(rows) == ["20", "doors", "npcs"]


def test_a_plan_takes_none_for_no_catalogue():
    plain, none = (framecost.plan(ranges={"npcs": (0, 50)}, assets=each) for each in (None, "none"))
    assert none.to_csv() == plain.to_csv()
