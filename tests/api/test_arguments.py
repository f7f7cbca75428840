"""The public calls' keywords, and the commands' options that mirror them."""

import inspect
import re
from importlib import import_module

import pytest

import framecost
from framecost.config import SECTION_OF

CALLS = ["inspect", "fit", "budget", "report", "compare", "history", "accept", "plan"]


def parameters(name):
    return inspect.signature(getattr(framecost, name)).parameters


@pytest.mark.parametrize("name", CALLS)
def test_a_call_names_and_documents_every_option_of_its_command(name):
    options = import_module(f"framecost.commands.{name}").OPTIONS
    documented = re.findall(r"\w+", getattr(framecost, name).__doc__.partition("Args:")[2])
    assert options.keys() <= parameters(name).keys() <= set(documented)


@pytest.mark.parametrize("name", CALLS)
def test_every_keyword_is_a_config_key(name):
    keywords = {key for key, each in parameters(name).items() if each.kind is each.KEYWORD_ONLY}
    assert keywords - SECTION_OF.keys() <= {"counts", "reason"}


def test_fit_and_compare_take_every_key_that_reads_or_fits():
    keys = {key for key, section in SECTION_OF.items() if section in ("reading", "fitting")}
    assert keys - parameters("fit").keys() == set()
    assert keys - parameters("compare").keys() == {"by"}


def test_compare_fits_its_captures_as_its_options_say(command, samples):
    table = samples / "models_actors.csv"
    free, pinned = (
        command("compare", table, table, "--json", *options).stdout
        for options in ([], ["--pin", "overhead=0", "--equal", "actors,models"])
    )
    expected = framecost.fit(table, pin={"overhead": 0}, equal=[["actors", "models"]])
    assert free != pinned
    assert f'"base_ms":{expected.predict().ms:.4f}'[:-1] in pinned


def test_another_calls_key_warns_and_a_mistyped_one_is_an_error(samples):
    table = samples / "models_actors.csv"
    with pytest.warns(framecost.FramecostWarning, match="'min_percent' is not a parameter of fit"):
        assert framecost.fit(table, min_percent=5) == framecost.fit(table)
    with pytest.raises(framecost.FramecostError, match="Did you mean 'method'"):
        framecost.fit(table, metod="ols")


@pytest.mark.filterwarnings("error::framecost.FramecostWarning")
def test_one_dict_configures_every_call_and_keywords_override_it(samples):
    shared = {"pin": {"overhead": 0}, "fps": 60, "platform_fps": {"PC": 30}, "seed": 3}
    model = framecost.fit(samples / "models_actors.csv", shared, label={"platform": "PC"})
    assert model.channels["ms"].overhead.ms == 0
    assert framecost.budget(model, config=shared).budget_ms == pytest.approx(1000 / 30)
    assert framecost.budget(model, config=shared, ms=5).budget_ms == 5
