import re
from types import SimpleNamespace

import pytest

from framecost.errors import FramecostError
from framecost.labels import KNOWN, SETUP, may_print, redact, refuse_mixed, withhold

PRIVATE = [
    "db://me:PRIVATE@db.example/x",
    "https://ci.example/job?k=PRIVATE",
    "me:PRIVATE@buildbox",
    "PRIVATE@example.com",
    "file:///home/PRIVATE/save.dat",
    "/home/PRIVATE/game",
    "/home/PRIVATE",
    "/Users/PRIVATE/Library/game",
    r"C:\Users\Ann PRIVATE\game.exe",
    r"C:\Users\PRIVATE",
    r"\\PRIVATE\builds\7",
    "-windowed -AUTH_PASSWORD=PRIVATE",
    "--token PRIVATE",
    'password: "two PRIVATE"',
    "Bearer PRIVATE",
    "ghp_PRIVATE0123456789abcdef",
    "steam_id=PRIVATE",
    "10.0.0.5:5555/PRIVATE",
]


@pytest.mark.parametrize("value", PRIVATE)
def test_a_credential_address_or_folder_is_hidden_wherever_it_stands(value):
    assert not may_print("build", value)
    assert "PRIVATE" not in redact(f"Loaded {value}")
    assert redact(f"Loaded {value}").startswith("Loaded ")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("build", "++UE5+Release-5.5-CL-40574608"),
        ("build", "1.2.3.4"),
        ("build", "main@a1b2c3d"),
        ("cpu", "Intel(R) Core(TM) i7-8700 CPU @ 3.20GHz"),
        ("gpu", "GeForce GTX 1080/PCIe/SSE2"),
        ("os", "Windows 11 (10.0.22000) 64bit"),
        ("date", "2025-05-24T13:57:17+00:00"),
        ("test", "Secret Level"),
        ("map", "/Game/Maps/Arena"),
        ("scene", "res://levels/cave.tscn"),
        ("Platform", "PS5"),
    ],
)
def test_ordinary_values_of_known_labels_are_printed(key, value):
    assert may_print(key, value)


def test_only_known_or_named_labels_are_shown():
    labels = {"platform": "PC", "track": "Monza", "rig": "B", "device": "10.0.0.5"}
    shown, withheld = withhold(labels, ["track"])
    assert (shown, list(withheld)) == ({"platform": "PC", "track": "Monza"}, ["rig", "device"])


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("Wave/Start", "Wave/Start"),
        ("spawn n=50 map=Cave", "spawn n=50 map=Cave"),
        ("join name=ann ticket=76561198000000000", "join name=[hidden] ticket=[hidden]"),
        ("LoadMap /Game/Maps/Arena?Name=ann", "LoadMap /Game/Maps/Arena?Name=[hidden]"),
        (r"LoadMap C:\Users\ann\Maps\Arena.umap", "LoadMap Arena.umap"),
        ("connect 203.0.113.9 now", "connect [hidden]"),
    ],
)
def test_free_text_keeps_what_is_harmless(text, printed):
    assert redact(text) == printed


def runs(key, *values):
    pairs = (withhold({key: value}) for value in values)
    return [SimpleNamespace(metadata=shown, withheld=withheld) for shown, withheld in pairs]


@pytest.mark.parametrize("key", SETUP)
def test_runs_of_different_setups_are_refused_with_their_values(key):
    with pytest.raises(FramecostError, match=rf"'{key}' \(low and high\).*{key}=low"):
        refuse_mixed(runs(key, "low", "high"))


@pytest.mark.parametrize(("key", "first"), [("track", "PRIVATE1"), ("device", "Pixel")])
def test_runs_that_differ_in_a_withheld_label_are_refused_without_its_values(key, first):
    with pytest.raises(FramecostError, match=f'--by "{key}"') as refusal:
        refuse_mixed(runs(key, first, "PRIVATE2@example.com"))
    assert "PRIVATE" not in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("track", ("Monza", "MONZA")),
        ("build", ("1", "2")),
        ("hostname", ("a", "b")),
        ("save", ("/home/ann/a", "/home/bo/a")),
    ],
)
def test_what_differs_from_run_to_run_is_pooled(key, values):
    assert refuse_mixed(runs(key, *values)) is None


def test_the_manual_lists_every_known_label(samples):
    manual = (samples.parent / "docs" / "formats.md").read_text(encoding="utf-8")
    rows = "".join(re.findall(r"\| Of the (?:setup|run): .*", manual))
    assert re.findall(r"`(\w+)`", rows) == list(KNOWN)
