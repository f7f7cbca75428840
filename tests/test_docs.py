"""The manual's commands work as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import astuple

from examples.engines import installed
from framecost.config import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    # .ci/run itself runs the two that install.
    return [
        line for line in lines if line.strip() and not line.startswith(("#", "python3 -m venv"))
    ]


def is_runnable(line):
    """Whether the program that a line needs is here. On Linux, CI installs them all."""
    if os.environ.get("CI") and sys.platform == "linux":
        return True
    if engine := re.search(r"measure\.py (\w+)", line):
        return installed(engine[1])
    return not line.startswith("bash") or shutil.which("bash")


def for_shell(line):
    """The manual's lines suit bash and PowerShell. In cmd, comments and single quotes are text."""
    return line.partition(" #")[0].replace("'", '"') if os.name == "nt" else line


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_of_a_page_run_in_order(page, tmp_path):
    recordings = ("benchmarks/recordings/godot_3", "benchmarks/recordings/levels/level_2")
    for folder in ("captures", "configs", "examples", *recordings):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "capture_output": True}
    for line in filter(is_runnable, commands(page)):
        done = subprocess.run(for_shell(line), shell=True, **options)
        stated = re.search(r"# exits (\d)", line)
        assert done.returncode == (int(stated[1]) if stated else 0), (line, done.stderr.decode())
    if left_out := [line for line in commands(page) if not is_runnable(line)]:
        pytest.skip(f"the others passed, but a program is not installed for {left_out}")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_references_python_runs(tmp_path):
    shutil.copytree(ROOT / "captures", tmp_path / "captures")
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    script = re.search(r"^```python\n(.*?)^```", page, re.S | re.M)[1]
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "fits" in done.stdout


def test_the_reference_names_every_config_key():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    keys = [key for section in astuple(Settings()) for key in section.__struct_fields__]
    assert [key for key in keys if f"`{key}`" not in page] == []
