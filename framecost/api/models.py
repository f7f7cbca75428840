"""Opens the models of one result: a file, a folder, or one of these for each platform."""

from collections.abc import Mapping
from pathlib import Path

from framecost.api.arguments import Model, Models, StrPath, as_list, expand_glob
from framecost.errors import FramecostError, at, listed, valid_text
from framecost.files.ownership import COSTS_FILE, MODEL_FILE, read_costs, read_manifest
from framecost.model import cost_model
from framecost.model.cost_model import CostModel

MAX_PLATFORMS = 16


def load(path: StrPath) -> CostModel:
    """Open a model file, or the `model.json` in a folder."""
    if Path(path, MODEL_FILE).exists():
        check_one_result(Path(path), [Path(path, MODEL_FILE)])
    return cost_model.load(path)


def check_one_result(folder: Path, wanted: list[Path] | None = None) -> None:
    """Raise if a wanted model of the folder (by default, any) may be of an earlier result."""
    every = [*folder.glob(MODEL_FILE), *sorted(folder.glob(f"*/{MODEL_FILE}"))]
    if len(every) > 1 and (stale := _find_leftovers(folder, wanted or every)):
        names = [path.relative_to(folder).as_posix() for path in stale]
        others = [path.relative_to(folder).as_posix() for path in every if path not in stale]
        raise at(
            str(folder),
            f"may mix two results: its last report is not about {listed(names)}"
            f"{f', and it also holds {listed(others)}' * bool(others)}. "
            "Move the old models away, or name the model files that you mean.",
        )


def _find_leftovers(folder: Path, models: list[Path]) -> list[Path]:
    """The models that are no part of the folder's last result.

    The manifest tells which those are. Without one the report does, since it holds each model's
    costs to the last digit. A folder with no report, or one of separate fits, has no leftovers.
    """
    manifest, top = read_manifest(folder), folder / MODEL_FILE
    if manifest.proves(folder / COSTS_FILE):
        fitted = [folder / name / MODEL_FILE for name, model in manifest.folders.items() if model]
        fitted = fitted or [top] * (MODEL_FILE in manifest.checksums)
        return [path for path in models if fitted and path not in fitted]
    rows = read_costs(folder)

    def is_current(path: Path) -> bool:
        if path != top and read_manifest(path.parent).proves(path):
            return True
        if path == top and "platform" in rows[0]:
            return False
        channels = cost_model.load(path).channels.values()
        costs = {each.ms for c in channels for each in (c.overhead, *c.costs.values())} - {None}
        return set(map(str, costs)) <= {row["ms"] for row in rows}

    return [path for path in models if rows and not is_current(path)]


def open_by_platform(models: Models) -> dict[str, CostModel]:
    """The models, named by the first of these that tells them apart: platform, config, path."""
    if isinstance(models, Mapping):
        _check_number(len(models))
        return {str(name): _open(model) for name, model in models.items()}
    found = [each for model in as_list(models) for each in _expand(model)]
    _check_number(len(found))
    opened = [_open(model) for model in found]
    platforms = [model.labels.get("platform", "") for model in opened]
    if len(opened) == 1:
        return {platforms[0]: opened[0]}
    configs = [model.labels.get("config", "") for model in opened]
    paths = [_path_parts(model) for model in found]
    for names in (
        platforms,
        [" ".join(pair).strip() for pair in zip(platforms, configs, strict=True)],
        *([valid_text("/".join(parts[-depth:])) for parts in paths] for depth in (1, 2, 3)),
    ):
        if all(names) and len(set(names)) == len(names):
            return dict(zip(names, opened, strict=True))
    return {f"model {number}": model for number, model in enumerate(opened, 1)}


def _check_number(models: int) -> None:
    if not 0 < models <= MAX_PLATFORMS:
        raise FramecostError(
            f"{models} models were given, and a budget takes 1 to {MAX_PLATFORMS}: one for each "
            "platform. Write one with: framecost fit CAPTURE -o DIR"
        )


def _open(model: Model) -> CostModel:
    return model if isinstance(model, CostModel) else load(model)


def _expand(model: Model) -> list[Model]:
    """What a glob matches, or the models in a folder of `fit --by` or of separate fits."""
    if isinstance(model, CostModel):
        return [model]
    if Path(model).is_dir() and not Path(model, MODEL_FILE).exists():
        found = sorted(Path(model).glob(f"*/{MODEL_FILE}"))
        check_one_result(Path(model), found)
        return [*found] or [model]
    return [*expand_glob(model)] or [model]


def _path_parts(model: Model) -> tuple[str, ...]:
    if isinstance(model, CostModel):
        return ()
    path = Path(model).resolve()
    if path.name == MODEL_FILE:
        return path.parent.parts[1:]
    return (*path.parent.parts[1:], path.name.removesuffix(".json"))
