import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data beside the checkout."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def samples():
    return ROOT / "captures"


@pytest.fixture(scope="session")
def command():
    """Runs `framecost` as a user would, and checks that it shows no traceback."""

    def run(*arguments, **options):
        done = subprocess.run(
            [sys.executable, "-m", "framecost", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
