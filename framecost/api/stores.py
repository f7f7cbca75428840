"""Opens the models, and the acceptances, that files, folders and globs hold."""

from collections.abc import Mapping
from itertools import takewhile
from json import detect_encoding
from os import fspath
from pathlib import Path

import msgspec
from msgspec.structs import replace

from framecost.api.arguments import Models, StrPath, as_list, expand_glob
from framecost.errors import FramecostError, at, listed, valid_text
from framecost.files import MODEL_FILE
from framecost.findings import Finding
from framecost.gate.order import sort_nights
from framecost.gate.store import ACCEPTANCE_FORMAT, Acceptance, Night
from framecost.model.cost_model import CostModel, load
from framecost.model.records import Points
from framecost.names import natural_key

ACCEPTED = "accepted"
"""The folder of a store that `accept` writes to."""
MAX_NIGHTS = 20_000
_HEAD_BYTES = 4096
_MODEL_KEYS = ('"channels"', '"frames"', '"left_out"', '"overhead"')


class Store(msgspec.Struct):
    """The runs of a history in order, its acceptances, and a finding for what was skipped."""

    nights: list[Night] = msgspec.field(default_factory=list)
    acceptances: list[Acceptance] = msgspec.field(default_factory=list)
    findings: list[Finding] = msgspec.field(default_factory=list)


def open_store(models: Models, *, skip_bad: bool) -> Store:
    """Every model in these. One that is damaged is an error, unless `skip_bad`."""
    given = as_list(models.values() if isinstance(models, Mapping) else models)
    store, entries, other_json = Store(), list[CostModel | Path](), list[str]()
    for each in given:
        if isinstance(each, CostModel) or Path(each).is_file():
            entries.append(each if isinstance(each, CostModel) else Path(each))
            continue
        for path in find_json_files(each):
            kind = classify_json(path)
            if kind == "acceptance":
                store.acceptances.append(_read_acceptance(path))
            elif kind == "other" and not path.with_name(MODEL_FILE).exists():
                other_json.append(path.name)
            elif kind in ("model", "damaged"):
                entries.append(path)
    if len(entries) > MAX_NIGHTS:
        raise FramecostError(f"a history holds at most {MAX_NIGHTS:,} models. Move old ones away.")
    failures = []
    for name, entry in zip(_short_names(entries), entries, strict=True):
        try:
            store.nights.append(
                Night(name, _slim(load(entry) if isinstance(entry, Path) else entry))
            )
        except FramecostError as error:
            if not skip_bad:
                more = " --skip-bad goes on without it." * (len(entries) > 1)
                raise FramecostError(f"{error}{'.' * bool(more)}{more}") from error
            failures.append(name)
    if failures:
        message = f"Left out, because they cannot be read: {listed(failures)}."
        store.findings.append(Finding("skipped", message, tuple(failures)))
    if other_json:
        store.findings.append(Finding("ignored", f"Skipped as no models: {listed(other_json, 5)}."))
    store.nights = sort_nights(store.nights)
    store.acceptances.sort(key=lambda acceptance: acceptance.date)
    return store


def find_json_files(given: StrPath) -> list[Path]:
    """The JSON files in a folder and below it, or that a glob matches, in natural order."""
    if not (matches := expand_glob(given)):
        cause = "there is no such file or folder. Check the name, or make the folder."
        raise at(fspath(given), cause)
    files = {
        path
        for match in matches
        for path in (match.rglob("*") if match.is_dir() else [match])
        if path.suffix.casefold() == ".json"
        and not any(part.startswith(".") for part in path.relative_to(match).parts)
        and path.is_file()
    }
    return sorted(files, key=lambda path: natural_key(path.as_posix()))


def classify_json(path: Path) -> str:
    """`model`, `acceptance`, `result` of another command, `other` JSON, or `damaged`."""
    try:
        with path.open("rb") as stream:
            head = stream.read(_HEAD_BYTES)
        text = "".join(head.decode(detect_encoding(head), "ignore").split())
        if text.startswith(('{"verdict":', '{"changes":', '{"visits":')):
            return "result"
        if text.startswith('{"format":') and '"accepted":[' in text[:40]:
            return "acceptance"
        if text.startswith('{"format":') and any(key in text for key in _MODEL_KEYS):
            return "model"
        if not text.startswith(("{", "[")):
            return "damaged"
        # Another tool may have put the keys in another order.
        whole = path.read_bytes()
        raw = msgspec.json.decode(
            whole.decode(detect_encoding(whole)), type=dict[str, msgspec.Raw] | list[msgspec.Raw]
        )
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return "damaged"
    keys = set(raw) if isinstance(raw, dict) and "format" in raw else set()
    return "model" if "channels" in keys else "acceptance" if "accepted" in keys else "other"


def _read_acceptance(path: Path) -> Acceptance:
    try:
        data = path.read_bytes()
        document = msgspec.json.decode(data.decode(detect_encoding(data)))
        if document["format"] > ACCEPTANCE_FORMAT:
            raise at(
                str(path), f"has format {document['format']}, from a later framecost. Upgrade."
            )
        return msgspec.convert(document, Acceptance)
    except (OSError, ValueError, TypeError, msgspec.DecodeError) as error:
        raise at(str(path), f"is damaged ({error}). Delete it, and accept again.") from error


def _short_names(entries: list[CostModel | Path]) -> list[str]:
    """Paths without what all have in common; a folder that `fit` wrote stands for its model."""
    paths = {
        at: (entry.parent if entry.name == MODEL_FILE else entry).absolute().parts
        for at, entry in enumerate(entries)
        if isinstance(entry, Path)
    }
    levels = zip(*paths.values(), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return [
        valid_text("/".join(paths[at][shared:] or paths[at][-1:])) if at in paths else f"model {at}"
        for at in range(len(entries))
    ]


def _slim(model: CostModel) -> CostModel:
    """Without what only a report draws, so that thousands fit in memory."""
    return replace(model, timeline=None, histogram=None, points=Points({}, {}, {}))
