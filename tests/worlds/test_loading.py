"""Which file a name stands for."""

from dataclasses import asdict, replace
from pathlib import Path

import pytest

from gw.dsl import InputError
from gw.dsl.sources import Sources
from gw.worlds.loading import load, loads, restore

BOARD = "grid 4x4\nsymbols 1..4\n"


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("path", ["sudoku.rule", "./sudoku.rule", "worlds/sudoku.rule", "sudoku"])
def test_a_missing_file_in_use_is_never_the_bundled_one(path):
    with pytest.raises(InputError, match=r"(?s)there is no file.*world.gw:3"):
        loads(f'{BOARD}use "{path}"\napply Latin')


@pytest.mark.parametrize("path", ["killer.gw", "./killer", "./worlds/killer.gw", "old/killer.gw"])
def test_a_missing_world_is_never_the_bundled_one(path):
    with pytest.raises(InputError, match=r"(?s)there is no file.*write `killer`"):
        load(path)


def test_a_bare_name_and_the_worlds_folder_find_what_is_bundled():
    assert load("worlds/killer.gw") == load("killer")
    assert load("sudoku4", use=["chess"]) == load("sudoku4", use=["worlds/chess.rule"])
    with pytest.raises(InputError, match="there is no file chess.rule"):
        load("sudoku4", use=["chess.rule"])


def test_a_file_comes_before_the_bundled_world_of_its_name():
    Path("worlds").mkdir()
    Path("worlds/killer.gw").write_text(BOARD)
    assert load("worlds/killer.gw").board.width == 4


def test_stored_sources_keep_the_file_that_they_found():
    world = loads(f"{BOARD}use sudoku\napply Latin")
    sources = Sources(**asdict(world._sources))
    sources.files["world.gw"] = f'{BOARD}use "sudoku.rule"\napply Latin'
    imports = {"world.gw": {'"sudoku.rule"': "<bundled>/sudoku.rule"}}
    assert restore(replace(sources, imports=imports)) == world
