import pickle

import pytest
from pydantic import BaseModel, ValidationError

from gw.compiler.support.tomls import read_toml, validated
from gw.compiler.support.validation import damaged, invalid
from gw.dsl.diagnostics import InputError


class Leg(BaseModel, extra="forbid"):
    length: int = 1
    colour: str = ""


class Table(BaseModel, extra="forbid"):
    name: str
    length: int = 1
    legs: dict[str, Leg] = {}
    spare: Leg | None = None


def refusal(**fields):
    with pytest.raises(ValidationError) as caught:
        Table.model_validate(fields)
    return caught.value


def test_each_problem_keeps_its_key_and_shows_its_value():
    error = invalid(refusal(legs={"a": {"length": "long"}}), "t.json", within=("room", 0))
    missing, wrong = pickle.loads(pickle.dumps(error)).diagnostics
    assert missing.title == "t.json: room.0.name: Field required"
    assert wrong.title.startswith("t.json: room.0.legs.a.length=long: Input should be a valid int")
    assert wrong.key == ("room", 0, "legs", "a", "length")


def test_a_damaged_file_gets_one_problem():
    error = damaged(refusal(length="x"), "run.json")
    assert str(error) == "error: run.json is damaged: name: Field required"


@pytest.mark.parametrize(
    ("text", "line", "hint"),
    [
        ("[legs.a]\ncolor = 'red'", 3, "did you mean `colour`?"),
        ("[spare]\nnames = 1", 3, "the keys are length, colour"),
        ("colours = 1", 2, "the keys are name, length, legs, spare"),
        ("[legs.a]\nname = 'b'", 3, "it belongs in another table, or above the first one"),
        ("length = 1\n[legs.a]\nlength = 2\n[legs.b]\nlength = 'x'", 6, ""),
    ],
)
def test_a_wrong_key_gets_its_line_and_the_keys_of_its_own_table(tmp_path, text, line, hint):
    (path := tmp_path / "t.toml").write_text(f"name = 'a'\n{text}\n")
    with pytest.raises(InputError) as caught:
        validated(Table, *read_toml(path))
    (problem,) = caught.value.diagnostics
    assert (problem.span.line, problem.hint) == (line, hint)
