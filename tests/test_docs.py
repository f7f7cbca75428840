"""The manual's commands work as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import astuple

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


@pytest.mark.skipif(not shutil.which("bash"), reason="the manual's commands are written for bash")
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_of_a_page_run_in_order(page, tmp_path):
    for folder in ("captures", "configs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for line in commands(page):
        if "godot3-server" in line and not (shutil.which("godot3-server") or os.environ.get("CI")):
            pytest.skip("Godot is not installed")
        done = subprocess.run(
            ["bash", "-c", line], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True
        )
        stated = re.search(r"# exits (\d)", line)
        assert done.returncode == (int(stated[1]) if stated else 0), (line, done.stderr.decode())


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
