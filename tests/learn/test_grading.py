import json

import pytest

from gw.compiler.grid import Board
from gw.dsl import InputError
from gw.worlds.datasets.formats.prompts import grade, read_answer


@pytest.mark.parametrize(
    "response",
    [
        "It goes between <answer> and </answer>.\n<answer>\n1 2\n2 1",
        "<answer>1 2\n2 1</answer> is between `<answer>` and `</answer>`.",
    ],
)
def test_a_quoted_instruction_is_no_answer(response):
    assert read_answer(Board(2, 2, (1, 2)), response) == (0, 1, 1, 0)


@pytest.mark.parametrize("response", [{"content": "1"}, [{"text": "1"}]])
def test_an_object_in_place_of_the_text_is_refused(data, tmp_path, response):
    (tmp_path / "r.jsonl").write_text(json.dumps({"id": "L0-0", "response": response}))
    with pytest.raises(InputError, match="must be the model's text"):
        grade(data, tmp_path / "r.jsonl")
