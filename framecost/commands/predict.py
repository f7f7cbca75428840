"""`framecost predict`."""

from collections.abc import Mapping
from pathlib import Path

from framecost.commands import options
from framecost.commands.output import Exit, print_json
from framecost.commands.parameters import Argument
from framecost.config import Settings

OPTIONS = options.SCENE
ARGUMENTS = [
    Argument("model", "MODEL", "A model file, or the folder that fit wrote.", type=Path),
    Argument(
        "counts",
        "[SCENE.csv] [NAME=COUNT...]",
        "Kinds left out follow the given ones.",
        required=False,
    ),
]


def run(settings: Settings, model: Path, counts: list[str]) -> Exit:
    """Give the mean steady frame time of a scene."""
    from framecost.api.assets import apply_files
    from framecost.api.models import load
    from framecost.model.prediction import predict

    rest, settings = options.take_scene_file(counts, settings)
    models, settings = apply_files({"": load(model)}, settings)
    fitted = models[""]
    given: Mapping[str, float | str] = options.parse_pairs(rest)
    if settings.budgeting.scene is not None:
        from framecost.budgets.sheet import select_scenes

        platform = fitted.labels.get("platform", "")
        (given,) = select_scenes(settings.budgeting, given, [fitted], platform).values()
    prediction = predict(fitted, given)
    if settings.running.json:
        print_json(prediction)
    else:
        from framecost.reports.summary import print_prediction

        print_prediction(prediction)
    return Exit.CANNOT_TELL if prediction.work_ms is None else Exit.DONE
