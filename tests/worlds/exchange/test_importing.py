import pytest
from marks import names

from gw.dsl.diagnostics import InputError
from gw.worlds.exchange import import_puzzle

NINE = "".join(
    str((3 * r + r // 3 + c) % 9 + 1) if (r + c) % 3 else "." for r in range(9) for c in range(9)
)
ROWS = "\n".join(NINE[start : start + 9] for start in range(0, 81, 9))


@pytest.mark.parametrize(
    "text",
    [ROWS, NINE.replace(".", "x"), f"https://example.org/play?bd={NINE.replace('.', '0')}"],
)
def test_a_typed_sudoku(text):
    assert import_puzzle(text).world.givens.line() == NINE


def test_what_the_reader_skips_is_said_and_kept():
    result = import_puzzle(f"An easy one\n{ROWS}")
    (warning,) = result.warnings
    assert "skipped" in warning.title and "# Left out or assumed:" in result.text


def test_pencil_marks_become_candidates():
    marks = "".join("12......." if cell < 2 else "123456789" for cell in range(81))
    assert names(import_puzzle(marks).world)[2:] == ["Candidates([1,2],[r1c1,r1c2])"]


@pytest.mark.parametrize("text", [NINE[1:], ROWS[1:], ROWS[10:], NINE + "1"])
def test_a_damaged_sudoku_does_not_pass_for_one_of_another_size(text):
    with pytest.raises(InputError):
        import_puzzle(text)


@pytest.mark.parametrize(
    "text", ['{"board": "1..4.4...14.4..1"}', "{{1,0,0,4},{0,4,0,0},{0,1,4,0},{4,0,0,1}}"]
)
def test_braces_that_are_not_fpuzzles_hold_a_typed_sudoku(text):
    imported = import_puzzle(text)
    assert imported.world.givens.line() == "1..4.4...14.4..1"
    assert not any("note:" in str(warning) for warning in imported.warnings)
