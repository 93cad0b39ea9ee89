import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]


@pytest.mark.parametrize("package", SETUPTOOLS["package-dir"].values())
def test_every_file_is_shipped_and_linted(package):
    """A wheel drops unlisted files, and import-linter skips folders without `__init__.py`."""
    patterns = [
        "*.py",
        *(pattern.removeprefix("**/") for pattern in SETUPTOOLS["package-data"]["*"]),
    ]
    for path in (ROOT / package).rglob("[!.]*"):
        if path.is_file() and "__pycache__" not in path.parts:
            assert any(map(path.match, patterns)), f"add {path} to package-data"
            folders = path.relative_to(ROOT).parents[:-1] if path.suffix == ".py" else ()
            assert all((ROOT / folder / "__init__.py").exists() for folder in folders), path
