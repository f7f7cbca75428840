import pytest

from framecost import names

KINDS = ["Counts/Enemy", "Ticks/Enemy", "Counts/Prop", "Frame (ms)", "lights"]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        (" LIGHTS", "lights"),
        ("prop", "Counts/Prop"),
        ("frame", "Frame (ms)"),
        ("lamps", "lights"),
        ("enemy", None),
        ("light", None),
    ],
)
def test_a_name_is_found_only_where_one_alone_fits(typed, found):
    assert names.find(typed, KINDS, {"lights": ["Ticks/Lamps"]}) == found


def test_two_runs_names_are_the_same_only_in_full():
    assert [names.same(name, KINDS) for name in ("counts/prop", "Prop")] == ["Counts/Prop", None]


def test_a_glob_matches_with_or_without_the_prefix():
    assert names.select("counts/*", KINDS) == ["Counts/Enemy", "Counts/Prop"]
    assert names.select("En*", KINDS) == ["Counts/Enemy", "Ticks/Enemy"]


def test_numbers_in_names_sort_by_their_value():
    assert sorted(["b10", "B9", "a11"], key=names.natural_key) == ["a11", "B9", "b10"]
