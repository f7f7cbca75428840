"""Labels: what a run says of itself, which of that may be shown, and which runs are alike.

A capture's metadata can hold anything, such as a password in a launch option, while models, pages
and CI logs are passed around. So a label's value is stored and printed only if its key is in
`KNOWN`, or the user named it. The others are *withheld*: only a digest is kept, in memory, by which
differences can still be told. A value that is stored loses whatever looks private, and gains a
short checksum in its place, so that unlike runs stay unlike.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Protocol

from framecost.errors import listed
from framecost.names import fold

Labels = Mapping[str, str]

SETUP = (
    *("test", "platform", "config", "deviceprofile", "editor", "application", "cpu", "gpu"),
    *("device", "profile", "quality", "resolution"),
)
"""The labels that say what was run, and on what. Runs that differ in one are not pooled by `fit`
unasked, judged by `compare`, or put in one series of a history."""

KNOWN = (
    *SETUP,
    *("build", "version", "branch", "commit", "date", "engine", "os", "kernel", "driver"),
    *("devicemodel", "ram", "api", "graphicsapi", "renderer", "preset", "vsync", "targetframerate"),
    *("map", "level", "scene", "method", "benchmark", "sheet", "section", "process", "framecost"),
    "table",
)
"""The labels whose values are stored and printed without the user asking for them."""

HIDDEN = "[hidden]"
"""What is printed in place of private text."""

_CHECKSUM = re.compile(r"\[hidden #[0-9a-f]{4}\]$")

# Whatever follows one of these words is a secret.
_PASSWORD = (
    r"pass(?:word|wd|phrase)|pwd|credentials?|authorization|bearer"
    r"|(?:api|access|auth|client|private|secret|session|licen[cs]e)[ _-]?(?:key|token|secret)"
)
# These are also a game's words, as in "Secret Level", so they count only where a value is given.
_SECRET = r"secret|token|cookie|auth|login"
_PERSON = (
    r"user(?:[ _]?name)?|account|session|e?mail|contact|host(?:name)?"
    r"|(?:steam|user|login|player|device|session)[ _]?id"
)
# And these only as the name of a launch option or a column.
_CODE = r"key|pass|pw|ticket|licen[cs]e|serial"
_PRIVATE_KEY = re.compile(rf"(?i){_PASSWORD}|{_SECRET}|(?:{_PERSON}|{_CODE})(?![a-z])")

_WORD_START = r"(?<![^\s\"'(\[=,])"
_SMALL_NUMBER = r"-?\d{1,6}(?:\.\d+)?(?![\w-])"
_QUAD = r"\d{1,3}(?:\.\d{1,3}){3}"
_ADDRESS = rf"(?<![\d.]){_QUAD}(?!\.?\d)"
_HOME = r"(?:[\\/](?:home|(?i:users))|\bUsers)[\\/]+"
# An engine's asset paths, such as /Game/Maps/Arena, start with a capital, and are not private.
_PATH = rf"\b[A-Za-z]:[\\/]|\\\\\w|{_WORD_START}(?:~\w*|/[a-z.][\w.]*|/Volumes)/|{_HOME}"
_FOLDERS = rf"(?<!\S)\S*?(?:{_PATH}).*(?<=[\\/])(?=[^\\/]+$)"
_USER_FOLDER = rf"(?:{_HOME}|~)(?:[^\\/]{{0,64}}(?=[\\/])|\S+)"
_BUILD_FOLDER = r"[\\/](?:\d+|[\w.-]{0,40}\d{3}[\w.-]{0,40})(?=[\\/])"

_SECRET_NAME = (
    rf"(?:{_PASSWORD})(?:\w{{0,40}}[\"']? ?[=:]|[\s(])\s*(?:(?:is|basic|bearer|token) )?"
    rf"|(?:{_WORD_START}[-+/]|[?&])[\w-]{{0,40}}(?:{_SECRET}|{_CODE}|account|user(?:name)?)"
    r"[\s=:]+(?![-+]|\d\b)"
    rf"|(?:{_SECRET})(?: ?= ?|[\"']: ?)(?!{_SMALL_NUMBER})"
)
_CREDENTIAL = "|".join(
    [
        rf"(?i:{_SECRET_NAME})(?:\"[^\"]*\"|'[^']*'|(?:(?![;?&,]\w+=)\S)+)",
        # The tokens of well-known issuers.
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w-]{16}[\w.-]*",
        r"\b[sr]k[-_](?:[a-z\d]{1,6}[-_]){0,2}[A-Za-z\d]{16}[\w-]*",
        # NAME:PASSWORD@HOST, but for a Plastic SCM changeset; and an e-mail address.
        r"\b(?!cs:)[\w.+-]{1,64}(?::[^\s/]\S{0,200}@(?=\w)|(?:@|%40)[\w-]+\.[A-Za-z]{2})",
    ]
)
"""Matches all of a secret, so that it can be left out of a checksum."""

_PRIVATE_TEXT = "|".join(
    [
        _CREDENTIAL,
        # Any launch option's value may be a secret, whatever the option is called.
        rf"{_WORD_START}(?:--?|\+)[A-Za-z][\w.-]*(?:[=:]|\s+[^\s+/-])|(?<=\?)\w+=",
        rf"(?i:{_SECRET}|(?<![a-z])(?:{_PERSON})(?![a-z]))\w*[\"']?\s*[=:](?!//|\s*{_SMALL_NUMBER})",
        r"\b(?!res:|user:)[A-Za-z][\w+]+://|\bwww\.",  # res:// and user:// are Godot's own folders.
        # A version also has four numbers, so an IP address must be plainly one.
        rf"\b{_QUAD}:\d|\b192\.168\.\d|\b[\dA-Fa-f]{{2}}(?::[\dA-Fa-f]{{2}}){{5}}\b",
    ]
)
"""Matches where text starts to look private."""

_MAY_BE_PRIVATE = re.compile(rf"(?i)[^\w ]|\w{{16}}|{_PASSWORD}|{_SECRET}")
"""A quick test that most texts fail, and that all pass of which anything would be hidden."""
_VERSIONS = ("build", "version", "engine", "os", "kernel", "driver")
_PAIR = re.compile(rf"([^\W\d][\w.-]*)=(?!{_SMALL_NUMBER})(?:\"[^\"]*\"|[^\s,;?&]+)")
_LONGEST_TEXT = 300
"""Free text is cut to this before it is searched, which bounds the time that a search takes."""

_PER_RUN = re.compile(
    r"build|date|time|duration|seed|run|session|(?<!gr)id$|comment|note|(?<!pro)file|frames"
    r"|framecost|record|schedule|^os$|driver|memory|engine|version|commit|kernel|address"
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

    @property
    def pooled(self) -> Collection[str]:
        """The keys whose values the user matched with a glob, and so wants fitted as one."""


def is_private(key: str, value: str = "") -> bool:
    """Whether a key names something private, or a part of its value looks so."""
    return bool(_PRIVATE_KEY.search(key)) or redact_label(key, value) != value


def withhold(labels: Labels, named: Collection[str] = ()) -> tuple[dict[str, str], dict[str, str]]:
    """Split labels into the known or `named` ones as they are stored, and digests of the others."""
    shown = {k: redact_label(k, value) for k, value in labels.items() if k in KNOWN or k in named}
    others = {key: value for key, value in labels.items() if key not in shown}
    # A path says where a run was and not what, so it gets no digest.
    return shown, {k: "" if re.search(_PATH, v) else _digest(v) for k, v in others.items()}


def _digest(value: str) -> str:
    return blake2b(fold(value).encode(errors="replace"), digest_size=16).hexdigest()


@lru_cache(maxsize=4096)
def redact_label(key: str, value: str) -> str:
    """A label's value as it is stored and printed, as in `Quest 3 [hidden #3fa2]`.

    The checksum tells apart values that differ only in what is hidden. It leaves out what may
    change between runs of one setup: credentials, a user's folder and a build's numbered folder.
    Redacting the result changes nothing.
    """
    shown = _hide_private(value[:_LONGEST_TEXT], "" if key in _VERSIONS else _ADDRESS)
    if shown == value or _CHECKSUM.search(value):
        return value
    lasting = re.sub(f"{_CREDENTIAL}|{_USER_FOLDER}", "", value)
    if key not in _VERSIONS and re.search(_PATH, value):
        lasting = re.sub(_BUILD_FOLDER, "", lasting)
    checksum = _digest(lasting)[:4]
    return f"{shown.removesuffix(HIDDEN).rstrip()} [hidden #{checksum}]".lstrip()


def fold_label(key: str, value: str) -> str:
    """The form in which a value as captured, as stored and as typed by the user are equal."""
    return fold(redact_label(key, value))


def redact(text: str) -> str:
    """Free text, such as an event or a damaged cell, in the form in which it may be printed.

    It is held to stricter rules than a label: a word such as "token" needs no `=` after it, and
    in `key=value` only a small number or a known label's value stays.
    """
    text = _hide_private(text[:_LONGEST_TEXT], rf"{_ADDRESS}|(?i:{_SECRET})\s+\S")
    return _PAIR.sub(
        lambda pair: pair[0] if fold(pair[1]) in KNOWN else f"{pair[1]}={HIDDEN}", text
    )


def _hide_private(text: str, also: str) -> str:
    """Hide all from the first word that looks private, or that matches the pattern `also`.

    Nothing says where a password or a folder ends, since either may hold spaces. The last part
    of a path stays, since that is how games name maps.
    """
    if not _MAY_BE_PRIVATE.search(text):
        return text
    for pattern in filter(None, [_PRIVATE_TEXT, also]):
        text = _hide_from(pattern, text)
    return _hide_from(_PATH, re.sub(_FOLDERS, _drop_folders, text))


def _hide_from(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return re.sub(r"[^\s?]*$", "", text[: found.start()]) + HIDDEN if found else text


def _drop_folders(path: re.Match[str]) -> str:
    """Nothing for the folders of a path, unless what follows may be named after a user."""
    return path[0] if re.search(rf"(?:{_HOME}|~/|(?<![\w:])\\\\[^\\]+\\+)$", path[0]) else ""


def has_path(value: str) -> bool:
    """Whether a stored value may have held a path, for which format 1 left the whole label out."""
    return bool(re.search(rf"{_WORD_START}/\w+/", value) or _CHECKSUM.search(value))


def setup_of(labels: Labels) -> dict[str, str]:
    """Those of a run's labels that are in `SETUP`."""
    return {key: labels[key] for key in SETUP if key in labels}


def differences(runs: Iterable[Labels], keys: Iterable[str] = SETUP) -> dict[str, list[str]]:
    """Each key for which the runs have several values, with those values.

    Values are compared by `fold_label`. A run that lacks the key makes no difference.
    """
    every = list(runs)
    values = {k: {fold_label(k, run[k]): run[k] for run in every if k in run} for k in keys}
    return {key: list(found.values()) for key, found in values.items() if len(found) > 1}


def group_by_labels(captures: Sequence[Labelled]) -> dict[str, tuple[int, ...]]:
    """For each label that differs, a number for each capture's value, or -1 where it has none.

    Those of `SETUP` come first. Left out are labels that differ between runs as a matter of
    course, and those over which the user asked to pool.
    """
    digests = [{k: _digest(v) for k, v in c.metadata.items()} | dict(c.withheld) for c in captures]
    compared = [{key: digest for key, digest in own.items() if digest} for own in digests]
    others = dict.fromkeys(key for own in compared for key in own if not _PER_RUN.search(key))
    pooled = {key for capture in captures for key in capture.pooled}
    groups = {}
    for key, values in differences(compared, [*SETUP, *others]).items():
        numbers = {value: number for number, value in enumerate(values)}
        groups[key] = tuple(numbers.get(own.get(key, ""), -1) for own in compared)
    return {key: numbers for key, numbers in groups.items() if key not in pooled}


def merge_labels(captures: Sequence[Labelled]) -> dict[str, str]:
    """The labels of one model of these captures: the last capture's value of each.

    A setup, or a label of the user's own, that was pooled on purpose names all its values, so that
    the model is not taken for a run of one of them.
    """
    labels = {key: value for capture in captures for key, value in capture.metadata.items()}
    pooled = {k for capture in captures for k in capture.pooled if k in SETUP or k not in KNOWN}
    mixed = differences((capture.metadata for capture in captures), pooled)
    return labels | {key: listed(sorted(values)) for key, values in mixed.items()}
