"""Writes a fit's files."""

from pathlib import Path

from framecost.config import Settings
from framecost.files import write_files
from framecost.model.cost_model import CostModel


def write_fit(result: CostModel | dict[str, CostModel], settings: Settings) -> None:
    """Write what `fit -o` promises."""
    if isinstance(result, CostModel):
        write_files(Path(str(settings.running.output)), {"model.json": result.to_json()})
