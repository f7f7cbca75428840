import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import framecost

NEW_FORMAT = '''"""A toy engine's log: `@ MOBS MICROSECONDS` for each frame."""

import numpy as np

from framecost.readers.capture import CountFacts
from framecost.readers.formats.base import CaptureFile, Format, Tables
from framecost.readers.table import Role, Table, Tool, Use

_TOOL = Tool("Toy", lambda names: {name: CountFacts(entity="mob") for name in names})


def _read(file: CaptureFile) -> Tables:
    if not file.data.startswith(b"TOY 1"):
        return None
    mobs, took = np.array([line.split()[1:] for line in file.data.splitlines()[1:]], float).T
    roles = {"mobs": Role(Use.COUNT), "took": Role(Use.FRAME_TIME, "us")}
    return [Table(file.name, _TOOL, {"mobs": mobs, "took": took}, np.arange(len(mobs)) + 2, roles)]


FORMAT = Format(_read, suffixes=(".toy",))
'''


def test_a_format_is_added_with_one_file_and_one_line(command, write, tmp_path):
    package = shutil.copytree(Path(framecost.__file__).parent, tmp_path / "framecost")
    (package / "readers" / "formats" / "toy.py").write_text(NEW_FORMAT)
    registry = package / "readers" / "registry.py"
    registry.write_text(registry.read_text().replace('    "logs",\n', '    "toy",\n    "logs",\n'))
    write("runs/a.toy", "TOY 1\n" + "".join(f"@ {n} {2000 + 30 * n}\n" for n in (10, 40, 90, 200)))

    assert "holds no captures" in command("fit", tmp_path / "runs").stderr
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    model = json.loads(command("fit", "runs", "--json", cwd=tmp_path, env=environment).stdout)
    assert model["captures"][0]["reader"] == "Toy"
    assert model["channels"]["took"]["costs"]["mobs"]["ms"] == pytest.approx(0.03)


def test_a_capture_can_be_imported_without_polars():
    code = "import sys, framecost.readers.capture; print('polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"
