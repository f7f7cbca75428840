"""Writes outputs: all or none, and never over a file that framecost did not write."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from framecost.errors import at
from framecost.files.ownership import MANIFEST, MODEL_FILE, Manifest, checksum, read_manifest
from framecost.files.transaction import commit, lock_folder

__all__ = ["MODEL_FILE", "write_files", "write_report"]

Contents = Mapping[str, str | bytes]
"""Each file's content, by its path within the output folder."""


def write_files(folder: Path, contents: Contents, *, manifest: bool = False) -> list[Path]:
    """Write these files and remove none. Returns their paths.

    With `manifest`, the folder gets one, so that a later edit of these files is noticed.
    """
    files = _encode(folder, contents)
    with lock_folder(folder):
        manifests = {path.parent: read_manifest(path.parent) for path in files}
        tracked = manifest or any(path.name in manifests[path.parent].checksums for path in files)
        _replace(folder, files, [], manifests, save_manifests=tracked)
    return list(files)


def write_report(
    folder: Path, contents: Contents, is_reported: Callable[[Path], bool] | None = None
) -> list[Path]:
    """Write a report in place of the folder's earlier one, of which nothing is left.

    A fit brings its own models, and removes those that the manifest shows the earlier fit to have
    written. A report of saved models gives `is_reported`, which tells whether a model file is one
    of them, and removes no model.
    """
    files, is_fit = _encode(folder, contents), is_reported is None
    written = {folder} | {path.parent for path in files}
    with lock_folder(folder):
        top = read_manifest(folder)
        earlier = {folder / name: model_sum for name, model_sum in top.folders.items()}
        manifests = {place: read_manifest(place) for place in {*written, *earlier}} | {folder: top}
        with_model = {place for place in manifests if (place / MODEL_FILE).exists()}
        members = {place for place in with_model if earlier.get(place)}
        if is_reported:
            # The report may be of only some of the models of `fit --by`.
            for places in [*({place} for place in with_model & written), members]:
                _check_reported([place / MODEL_FILE for place in sorted(places)], is_reported)
        else:
            members = {p for p in members if checksum((p / MODEL_FILE).read_bytes()) == earlier[p]}
        # A subfolder that keeps its model also keeps that model's report.
        kept = with_model - (written | members if is_fit else {folder})
        stale = []
        for place in manifests.keys() - kept:
            own, names = manifests[place], {path.name for path in files if path.parent == place}
            if is_fit and place in with_model and MODEL_FILE not in names:
                own.check(place / MODEL_FILE)
                stale.append(place / MODEL_FILE)
            unwanted = (place / name for name in set(own.report) - names)
            stale += filter(own.owns, unwanted)
            own.report = sorted(names - {MODEL_FILE})
        top.folders = {place.name: earlier[place] for place in members & kept}
        for place in written - kept - {folder}:
            model = files.get(place / MODEL_FILE)
            top.folders[place.name] = checksum(model) if model else ""
        changed = {place: manifests[place] for place in (manifests.keys() - kept) | written}
        _replace(folder, files, stale, changed, save_manifests=True)
        for place in earlier.keys() - written:
            with suppress(OSError):
                place.rmdir()
    return list(files)


def _check_reported(models: list[Path], is_reported: Callable[[Path], bool]) -> None:
    if models and not any(map(is_reported, models)):
        cause = "is not a model of this report, and a folder holds one result."
        raise at(str(models[0]), f"{cause} Choose another folder.")


def _encode(folder: Path, contents: Contents) -> dict[Path, bytes]:
    return {
        folder / name: content.encode() if isinstance(content, str) else content
        for name, content in contents.items()
    }


def _replace(
    folder: Path,
    files: Mapping[Path, bytes],
    stale: Iterable[Path],
    manifests: Mapping[Path, Manifest],
    *,
    save_manifests: bool,
) -> None:
    """Check that each target may be replaced, then commit the files with their manifests."""
    for path, content in files.items():
        manifests[path.parent].check(path, content)
        manifests[path.parent].checksums[path.name] = checksum(content)
    removed, saved = list(stale), {}
    for path in removed:
        manifests[path.parent].checksums.pop(path.name, None)
    for place, manifest in manifests.items() if save_manifests else ():
        if manifest.checksums:
            saved[place / MANIFEST] = manifest.to_json()
        else:
            removed.append(place / MANIFEST)
    commit(folder, {**saved, **files}, removed)
