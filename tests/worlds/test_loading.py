"""Which file a name stands for, and how it is read."""

import json
import pickle
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from meanings import grids_of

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


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_world_is_extended_stored_and_restored(tmp_path, newline):
    files = {
        "sub/base.gw": 'let p = 2\ngrid 1x2\nsymbols 0..p\nuse "../my.rule"\n'
        'given "1."\npool 1 { Up }',
        "my.rule": "let first = r1c1\nrule Up { require first < r1c2 }",
        "more.rule": "rule Even { require sum(cells) % 2 == 0 }",
        "top.gw": 'use "sub/base.gw"\nuse "my.rule"\t# twice\n\nrequire first != p - 3\n',
    }
    (tmp_path / "sub").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline=newline)
    world = load(tmp_path / "top.gw", rules=["Even"], use=[tmp_path / "more.rule"], let={"p": 3})
    world = world.with_rules(["Up"])
    assert grids_of(world) == {(1, 3)}
    assert world.givens.line() == "1."
    for name in files:
        (tmp_path / name).unlink()
    assert restore(Sources(**json.loads(json.dumps(asdict(world._sources))))) == world
    assert pickle.loads(pickle.dumps(world)) == world


def test_a_file_that_uses_itself(tmp_path):
    (tmp_path / "a.gw").write_text(BOARD + 'use "b.rule"')
    (tmp_path / "b.rule").write_text('\nuse "./a.gw"')
    with pytest.raises(InputError, match=r"(?s)uses itself.*b\.rule:2"):
        load(tmp_path / "a.gw")


def test_a_huge_or_binary_file_is_refused(tmp_path):
    (tmp_path / "huge.gw").write_text("#" * 5_000_000)
    (tmp_path / "binary.gw").write_bytes(b"grid 2x2\n\xff\xfe")
    with pytest.raises(InputError, match="4 MB"):
        load(tmp_path / "huge.gw")
    with pytest.raises(InputError, match="binary.gw:2 is not UTF-8"):
        load(tmp_path / "binary.gw")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_text_may_have_any_line_ending(ending):
    text = BOARD + "# note\ndistinct rows\n"
    assert loads(text.replace("\n", ending)).constraints == loads(text).constraints
