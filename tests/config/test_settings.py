from pathlib import Path

import pytest

from framecost.config import settings_from
from framecost.errors import FramecostError

CONFIGS = Path(__file__).parents[2] / "configs"


def read(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "game.yaml"
    path.write_text(text, encoding)
    return settings_from(path, **options)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.name)
def test_each_example_sets_something(path):
    assert settings_from(path) != settings_from()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_and_values_are_taken_as_people_type_them(tmp_path, encoding):
    text = "Time: ms\nnon-negative: yes\nwhere: {version: 1.10, lit: no}\npin: {Größe: 1e-3}\n"
    settings = read(tmp_path, text, encoding)
    assert settings.reading.time == ("ms",)
    assert settings.reading.where == {"version": "1.10", "lit": "no"}
    assert (settings.fitting.non_negative, settings.fitting.pin) == (True, {"Größe": 0.001})


def test_an_option_overrides_the_config(tmp_path):
    assert read(tmp_path, "method: ols", method="auto").fitting.method == "auto"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("metod: ols", "Did you mean 'method'"),
        ("method: olss", "Did you mean 'ols'"),
        ("unit: msec", "Did you mean 'ms'"),
        ("pin: {actors: cheap}", "'pin' cannot be used"),
        ("time: a\ncount: b\ntime: c", "line 3.*given twice"),
        ("pin:\n\tactors: 1", "line 2"),
        ("- time", "key: value"),
        ("a: " + "[" * 5000, "YAML"),
    ],
)
def test_a_mistake_is_named_with_its_file(tmp_path, text, said):
    with pytest.raises(FramecostError, match=rf"game\.yaml.*{said}"):
        read(tmp_path, text)
