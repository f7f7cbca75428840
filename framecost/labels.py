"""Labels: what a run says of itself, which of that may be shown, and which runs are alike.

A capture's metadata can hold anything, such as a password in a launch option, while models, pages
and CI logs are passed around. So a label's value is stored and printed only if its key is in
`KNOWN`, or the user named it. The others are *withheld*: only a digest is kept, in memory, by which
differences can still be told.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Protocol

from framecost.errors import FramecostError, listed
from framecost.names import fold

Labels = Mapping[str, str]

SETUP = (
    *("test", "platform", "config", "deviceprofile", "editor", "application", "cpu", "gpu"),
    *("device", "profile", "quality", "resolution"),
)
"""The labels that say what was run, and on what. Runs that differ in one are never pooled by
`fit`, judged by `compare`, or put in one series of a history."""

KNOWN = (
    *SETUP,
    *("build", "version", "branch", "commit", "date", "engine", "os", "kernel", "driver"),
    *("devicemodel", "ram", "api", "graphicsapi", "renderer", "preset", "vsync", "targetframerate"),
    *("map", "level", "scene", "method", "benchmark", "sheet", "section", "process", "framecost"),
)
"""The labels whose values are stored and printed without the user asking for them."""

HIDDEN = "[hidden]"
"""What is printed in place of private text."""

_SECRET = (
    r"pass(?:word|wd|phrase)|pwd|secret|token|credential|cookie|auth(?![a-z])"
    r"|(?:api|access|private|licen[cs]e)[ _-]?key"
)
_PERSON = (
    r"user(?:[ _]?name)?|login|account|e?mail|contact|host(?:name)?"
    r"|(?:steam|user|login|player|device)[ _]?id"
)
_PRIVATE_KEY = re.compile(rf"{_SECRET}|(?<![a-z])(?:{_PERSON})(?![a-z])", re.IGNORECASE)
_PATH = r"\b[A-Za-z]:[\\/]|\\\\\w|(?<![^\s\"'=])~?/(?!Game/)[\w.]+/"
_QUAD = r"\d{1,3}(?:\.\d{1,3}){3}"
_PRIVATE_TEXT = re.compile(
    "|".join(
        [
            rf"(?i:(?:{_PRIVATE_KEY.pattern})\w*[\"']?\s*[=:]|-(?:{_SECRET})\s|\bbearer\s)",
            r"\b(?:gh[pousr]_|github_pat_|glpat-|[sr]k[-_]|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{16}",
            r"\b(?!res:|user:)[A-Za-z][\w+]+://",  # res:// and user:// are Godot's own folders.
            r"[\w.+-]@[\w-]+\.[A-Za-z]{2}|\w:[^\s@]+@\w",
            # A version also has four numbers, so an IP address must be plainly one.
            rf"\b{_QUAD}:\d|\b192\.168\.\d|\b[\dA-Fa-f]{{2}}(?::[\dA-Fa-f]{{2}}){{5}}\b",
            rf"{_PATH}|[\\/](?:home|Users)[\\/]",
        ]
    )
)
_MAY_BE_PRIVATE = re.compile(r"[=:@\\/.-]|[Bb][Ee][Aa][Rr]|\w{16}")
"""A quick test that most events fail, and that all which `redact` would change pass."""
_VERSIONS = ("build", "version", "engine", "os", "kernel", "driver")
_PAIR = re.compile(r"([^\W\d][\w.-]*)=(?!-?\d{1,6}(?:\.\d+)?(?!\d))(?:\"[^\"]*\"|[^\s,;?&]+)")
_LONGEST_TEXT = 300
"""Free text is cut to this before it is searched, which bounds the time that a search takes."""

_PER_RUN = re.compile(
    r"build|date|time|duration|seed|run|session|id$|comment|note|file|frames|framecost|record"
    r"|schedule|mode$|^os$|driver|memory|engine|version|commit|framerate|vsync|kernel"
    r"|login|user|account|author|owner|mail|host|computer|(device|machine)[ _]?name|command|cmd"
    r"|args|path|folder|directory|dir$|executable|token|password|secret"
)
"""Keys that differ between runs of one thing: when, by whom and from where each was started."""


class Labelled(Protocol):
    """A capture, or what is kept of one."""

    @property
    def metadata(self) -> Labels:
        """The labels that may be stored and printed."""

    @property
    def withheld(self) -> Labels:
        """A digest of each other label's value."""


def is_private(key: str, value: str) -> bool:
    """Whether a value looks like a credential, an address or a folder, or its key says so."""
    address = key not in _VERSIONS and re.search(rf"(?<![\d.]){_QUAD}(?![\d.])", value)
    return bool(address or _PRIVATE_KEY.search(key) or _PRIVATE_TEXT.search(value[:_LONGEST_TEXT]))


def may_print(key: str, value: str) -> bool:
    """Whether a label that the user did not give or name may be stored and printed."""
    return fold(key) in KNOWN and not is_private(fold(key), value)


def withhold(labels: Labels, named: Collection[str] = ()) -> tuple[dict[str, str], dict[str, str]]:
    """Split labels into those that may be printed or are `named`, and digests of the others."""
    shown = {key: value for key, value in labels.items() if key in named or may_print(key, value)}
    return shown, {key: _digest(value) for key, value in labels.items() if key not in shown}


def _digest(value: str) -> str:
    """Equal for equal values. Empty for a path, which says where a run was and not what."""
    if re.search(_PATH, value):
        return ""
    return blake2b(fold(value).encode(errors="replace"), digest_size=16).hexdigest()


def redact(text: str) -> str:
    """Free text, such as an event or a damaged cell, in the form in which it may be printed.

    In `key=value`, only a small number or a known label's value stays. From the first word that
    looks private, all is hidden, since a password or a folder may hold spaces. The last part of a
    path stays, since that is how games name maps.
    """
    text = text[:_LONGEST_TEXT]
    if not _MAY_BE_PRIVATE.search(text):
        return text
    text = re.sub(rf"(?:{_PATH})(?:.*[\\/])?", _folders, text)
    if found := _PRIVATE_TEXT.search(text) or re.search(rf"\b{_QUAD}\b", text):
        text = re.sub(r"\S*$", "", text[: found.start()]) + HIDDEN
    return _PAIR.sub(
        lambda pair: pair[0] if fold(pair[1]) in KNOWN else f"{pair[1]}={HIDDEN}", text
    )


def _folders(path: re.Match[str]) -> str:
    """Nothing for the folders of a path, unless the name that follows is that of a home folder."""
    return path[0] if re.search(r"(?i)(home|users)[\\/]+$|://", path[0]) else ""


def setup_of(labels: Labels) -> dict[str, str]:
    """Those of a run's labels that are in `SETUP`."""
    return {key: labels[key] for key in SETUP if key in labels}


def differences(runs: Iterable[Labels], keys: Iterable[str] = SETUP) -> dict[str, list[str]]:
    """Each key for which the runs have several values, with those values.

    Letter case makes no difference, and nor does a run that lacks the key.
    """
    every = list(runs)
    values = {key: {fold(run[key]): run[key] for run in every if key in run} for key in keys}
    return {key: list(found.values()) for key, found in values.items() if len(found) > 1}


def refuse_mixed(captures: Sequence[Labelled]) -> None:
    """Raise an error if the captures are of different things, and so may not be fitted as one.

    They are if they differ in a label of `SETUP`, or in any other that does not differ between
    runs as a matter of course. The message holds no value that was withheld.
    """
    digests = [{k: _digest(v) for k, v in c.metadata.items()} | dict(c.withheld) for c in captures]
    compared = [{key: digest for key, digest in own.items() if digest} for own in digests]
    others = dict.fromkeys(key for own in compared for key in own if not _PER_RUN.search(key))
    for key in differences(compared, [*SETUP, *others]):
        cause, each = f"the captures differ in '{key}'", f'fit each with --by "{key}"'
        if any(key in capture.withheld for capture in captures):
            example, each = "VALUE", f"{each}, which prints and stores its values"
        else:
            values = differences([capture.metadata for capture in captures], [key])[key]
            example, cause = values[0], f"{cause} ({listed(values, 4)})"
        keep = f'Keep one with --where "{key}={example}"'
        raise FramecostError(f"{cause}, so one fit would be right for none. {keep}, or {each}.")
