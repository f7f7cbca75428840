import pandas as pd
import pytest

from framecost import FramecostError
from framecost.config.reading import Reading
from framecost.readers.catalogue import read_catalogue, read_scene

CLEAN = """\
asset,category,triangles,scale,lit
rock_a,Rock,1200,1.5,1
rock_b,Rock,80,2,0
oak,Tree,,0.5,1
"""
ROWS = {
    "rock_a": ([1200, 1.5, 1], ["Rock"]),
    "rock_b": ([80, 2, 0], ["Rock"]),
    "oak": ([None, 0.5, 1], ["Tree"]),
}


def read(tmp_path, text, reader=read_catalogue, encoding="utf-8"):
    (path := tmp_path / "assets.csv").write_bytes(text.encode(encoding))
    return reader(path, Reading())


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(",1\n", ",Yes\n").replace(",0\n", ",no\n"),
        CLEAN.replace("rock_b,Rock", "rock_b, ROCK"),
        "Meshes of the forest,,,,\n\n" + CLEAN.replace("\noak", "\n,,,,\noak"),
        CLEAN + "rock_a,Rock,1200,1.5,1",
        CLEAN + "Total,,1280,4,2",
        CLEAN + "# made by hand, in March\n",
        f"The list:\n```csv\n{CLEAN}```\nThat is all.",
        "# Meshes\n\n"
        + "".join(f"| {row.replace(',', ' | ')} |\n" for row in CLEAN.splitlines()).replace(
            "lit |\n", "lit |\n|---|:--|--:|---|---|\n"
        )
        + "\nThat is all.",
    ],
)
def test_a_catalogue_reads_the_same_however_it_was_saved(tmp_path, text):
    found = read(tmp_path, text)
    assert (found.traits, found.groups) == (["triangles", "scale", "lit"], ["category"])
    assert found.rows == ROWS


def test_a_workbook_utf16_and_a_dataframe_read_the_same(tmp_path):
    assert read(tmp_path, CLEAN, encoding="utf-16").rows == ROWS
    (tmp_path / "clean.csv").write_text(CLEAN)
    table = pd.read_csv(tmp_path / "clean.csv", index_col=0)
    table.to_excel(tmp_path / "assets.xlsx")
    assert read_catalogue(tmp_path / "assets.xlsx", Reading()).rows == ROWS
    assert read_catalogue(table, Reading()).rows == ROWS


def test_a_catalogue_needs_no_numbers(tmp_path):
    found = read(tmp_path, "owner,name\nart,rock\nart,oak\ndesign,door\n")
    assert found.rows == {"rock": ([], ["art"]), "oak": ([], ["art"]), "door": ([], ["design"])}


def test_ids_paths_and_limits_are_no_traits(tmp_path):
    rows = "".join(f"{n},rock_{n},meshes/{n}.fbx,{n * 100},{'' if n else 20}\n" for n in range(12))
    found = read(tmp_path, "id,name,path,triangles,limit_us\n" + rows)
    assert (found.traits, found.groups, found.limits_ms) == (["triangles"], [], {"rock_0": 0.02})
    assert found.findings[0].names == ("id", "path")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "rock_a,Rock,9,1.5,1", "line 5: lists 'rock_a' again"),
        (CLEAN + ",Rock,9,1.5,1", "line 5: has no name"),
        (CLEAN.replace("80", "8o0"), "line 3: 'triangles'"),
        (CLEAN.replace("rock_b", "rock,b"), "line 3: has more cells"),
        ("asset,triangles\n", "no rows"),
        ("rock,100\noak,50\n", "has no header"),
        (CLEAN.replace("80", "TBD"), "line 3: .*'TBD', not a number. Put one there"),
        ("asset;triangles\nrock;18.321\noak;907\n", "line 2: .*decimals or thousands"),
        ("asset,limit\nrock,5\n", "states no unit"),
        ("a,b\n1,2\n3,4\n", "no column of names"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(FramecostError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("name", ["#1_Rock", "//depot/rock", "Total"])
def test_a_row_with_an_odd_name_is_an_asset(tmp_path, name):
    assert read(tmp_path, f"{CLEAN}{name},Rock,9,1,1").rows[name] == ([9, 1, 1], ["Rock"])


def test_dates_are_no_traits_or_groups(tmp_path):
    text = "asset,triangles,saved,day,LastModified\na,5,20240101,2024-01-01,45000\n"
    found = read(tmp_path, text + "b,6,20240315,2024-01-01,45100\n")
    assert (found.traits, found.groups) == (["triangles"], [])


@pytest.mark.parametrize(
    ("column", "cell"), [("limit", "5us"), ("Max cost (µs)", "5"), ("limit_ms", "5 us")]
)
def test_a_limit_takes_its_unit_from_its_header_or_its_cell(tmp_path, column, cell):
    found = read(tmp_path, f"asset,triangle_budget,{column}\nrock,900,{cell}\n")
    assert (found.traits, found.limits_ms) == (["triangle_budget"], {"rock": pytest.approx(0.005)})


def test_a_scene_has_counts_and_no_total(tmp_path):
    assert read(tmp_path, "asset,Qty\na,3\nb,2\nTotal,5\n", read_scene) == {"a": 3, "b": 2}
    for column in ("triangles", "vertex_count"):
        with pytest.raises(FramecostError, match="called 'count'"):
            read(tmp_path, f"asset,{column}\nrock,3\n", read_scene)


def test_a_scene_sums_the_rows_of_one_asset(tmp_path):
    text = "cell,asset,count\n1,rock,3\n1,oak,2\n2,Rock,4\n"
    assert read(tmp_path, text, read_scene) == {"rock": 7, "oak": 2}
    with pytest.raises(FramecostError, match="line 3"):
        read(tmp_path, text.replace("oak,2", "oak,-2"), read_scene)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["x", "", "X"], [1, 0, 1]),
        (["✓", "-", "✓"], [1, 0, 1]),
        (["2048x2048", "512 × 2048", "256"], [2048, 1024, 256]),
        (["2K", "512", "4K"], [2048, 512, 4096]),
    ],
)
def test_ticks_and_sizes_are_traits(tmp_path, cells, values):
    rows = "".join(f"rock_{n},5,{cell}\n" for n, cell in enumerate(cells))
    found = read(tmp_path, "asset,triangles,texture\n" + rows)
    assert [traits[1] for traits, _ in found.rows.values()] == values


def test_figures_that_only_group_the_assets_are_pointed_out(tmp_path):
    found = read(tmp_path, "asset,triangles,size\na,5,1-2 m\nb,6,2-4 m\nc,7,1-2 m\n")
    assert [(each.code, each.names) for each in found.findings] == [("not-a-trait", ("size",))]
