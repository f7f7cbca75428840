import csv
import io

import pytest

from framecost.reports.escaping import csv_text, file_names, markdown_table, markdown_text


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1+1"])
@pytest.mark.parametrize("separator", ",;")
def test_no_text_cell_is_a_formula(name, separator):
    text = csv_text([[name]]).removeprefix("\ufeff")
    (row,) = csv.reader(io.StringIO(text), delimiter=separator)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)


def test_numbers_stay_numbers_and_unknown_stays_empty():
    assert csv_text([["a", -0.5, None]]) == "\ufeffa,-0.5,\r\n"


def test_markdown_shows_names_as_they_are():
    assert markdown_text("<b>*a*</b> [x](y)\n_z_") == r"&lt;b&gt;\*a\*&lt;/b&gt; \[x\](y) \_z\_"
    assert markdown_text("rigid_bodies: 1.5 ms") == "rigid_bodies: 1.5 ms"
    assert markdown_table(["a|b"], [["c"]]) == "| a\\|b |\n| --- |\n| c |"


def test_file_names_are_safe_and_distinct_on_windows():
    names = ["PS5", "ps5", "../up", "a/b", "a_b", "a:b", "CON", "nul.txt", "", "..", "Switch 2"]
    safe = file_names(names)
    assert len({name.casefold() for name in safe.values()}) == len(names)
    assert all(name and not set(name) & set("/\\:") and name[0] != "." for name in safe.values())
    assert (safe["Switch 2"], safe["a_b"]) == ("Switch_2", "a_b")
    assert not safe["CON"].startswith("CON")
