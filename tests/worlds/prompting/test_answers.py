import sys

import pytest

from gw.compiler.grid import BLANK, Board, Grid
from gw.worlds.prompting.answers import read_answer

BOARD = Board(4, 4, (1, 2, 3, 4))
ROWS = ["2 1 3 4", "3 4 2 1", "1 2 4 3", "4 3 1 2"]
CELLS = tuple(int(word) - 1 for row in ROWS for word in row.split())
RIGHT, WRONG = "\n".join(ROWS), "\n".join(reversed(ROWS))
GIVENS = ["2 . . 4", "3 4 2 1", ". . . .", ". 3 1 ."]
PUZZLE = Grid(BOARD, tuple(BLANK if w == "." else int(w) - 1 for w in " ".join(GIVENS).split()))
COLUMNS = [" ".join(column) for column in zip(*map(str.split, ROWS), strict=True)]


def each(form, gap=" ", between="\n", rows=ROWS):
    return between.join(
        form.format(n=n, row=row.replace(" ", gap)) for n, row in enumerate(rows, 1)
    )


FORMS = [
    RIGHT,
    RIGHT.replace("\n", "\r\n"),
    RIGHT.replace("\n", "\\n"),
    RIGHT.replace("\n", "\n\n"),
    RIGHT.replace(" ", ",\n"),
    RIGHT.translate(str.maketrans("1234", "１２３４")),
    each("{row}", "", ""),
    each("{row}", "", " / "),
    each("{row}", "-"),
    each("- **{row}**", "** **"),
    each("__{row}__", "__ __"),
    each("Row {n}: {row}", ", "),
    each("Row {n}: {row}", between="; "),
    each("**Row {n}** {row}"),
    each("r{n} = [{row}]", ", "),
    each("{n}. {row}"),
    each("{n}) {row}", ""),
    each("{row}   (row {n}, sum 10)"),
    f"```text\n{RIGHT}\n```",
    f"Answer: [{each('[{row}]', ', ', ', ')}]",
    f"The grid is {each('{row}', '', '')}.",
    f'{{"grid": [{each("[{row}]", ",", ",")}]}}',
    f"So it is {RIGHT}. Done!",
    f"+---+\n{each('| {row} |', ' | ', chr(10) + '+---+' + chr(10))}",
    f"| | c1 | c2 | c3 | c4 |\n|-|-|-|-|-|\n{each('| r{n} | {row} |', ' | ')}",
    f"| | 1 | 2 | 3 | 4 |\n|:-:|-|-|-|-|\n{each('| {n} | {row} |', ' | ')}",
    f"| 1 | 2 | 3 | 4 |\n|---|---|---|---|\n{each('| {row} |', ' | ')}",
    f"<table>{each('<tr><td>{row}</td></tr>', '</td><td>', '')}</table>",
    "$$\\begin{pmatrix}" + each("{row}", "&", "\\\\") + "\\end{pmatrix}$$",
    "\\[\n\\boxed{\\begin{array}{|*{4}{c|}}\\hline\n"
    + each("\\mathbf{{{row}}} \\\\[2pt] \\cline{{1-4}}", "} & \\text{")
    + "\n\\end{array}}\n\\]",
]
SETTINGS = [
    "GRID",
    "<answer>GRID</answer>",
    "<answer>WRONG</answer> no, <ANSWER>\nGRID\n</ANSWER>",
    "One try:\nWRONG\nThat fails. Instead:\nGRID\nEach row has 1 to 4.\nConfidence: 9",
    "WRONG</think>GRID</answer>",
    "<think>between <answer> and</think><answer>GRID<|im_end|><|endoftext|>",
    "It goes between <answer> and </answer>.\n<answer>\nGRID",
    "<answer>GRID</answer> is between `<answer>` and `</answer>`, in <answer> tags.",
    "GRID</s>",
    "GRID<｜end▁of▁sentence｜>",
    "GRID<end_of_turn>\n",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_grid_is_read_however_it_is_written(form):
    for setting in SETTINGS:
        response = setting.replace("WRONG", WRONG).replace("GRID", form)
        assert read_answer(PUZZLE, response) == CELLS, response


@pytest.mark.parametrize(
    ("opens", "closes"),
    [
        ("<think>", "</think>"),
        ('<think effort="high">', "</think >"),
        ("< reason >", "</ reason >"),
        ("<Thinking>", "</Thinking>"),
        ("<reasoning>", "</reasoning>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_thought_is_no_answer(opens, closes):
    draft = f"<answer>\n{RIGHT}\n</answer>"
    for response in (opens + draft, f"{opens}{draft}{closes}No idea.", f"{draft}{closes}No idea."):
        assert read_answer(PUZZLE, response) is None
    assert read_answer(PUZZLE, f"{opens}<answer>{WRONG}</answer>{closes}{RIGHT}") == CELLS
    assert read_answer(PUZZLE, f"{RIGHT}{opens}{WRONG}{closes}Yes.{opens}{WRONG}") == CELLS


@pytest.mark.parametrize(
    "remark",
    [
        "Row 1 is 2 1 3 4, as given.",
        f"Check:\n{each('Row {n}: {row} ✓')}\n{each('- Column {n}: {row} ✓', rows=COLUMNS)}",
        "Check:\n1. Rows hold 1, 2, 3, 4.\n2. Columns hold 1, 2, 3, 4.",
        "1 2 3 4",
        "Each row holds:\n1, 2, 3, 4",
        f"Sorted:\n{each('Row {n}: 1 2 3 4')}",
        str(PUZZLE),
        PUZZLE.line(),
        *(f"The puzzle was:\n{str(PUZZLE).replace('.', mark)}" for mark in "._?0"),
        f"From:\n| | 1 | 2 | 3 | 4 |\n|-|-|-|-|-|\n{each('| {n} | {row} |', ' | ', rows=GIVENS)}",
    ],
)
def test_a_check_of_the_grid_does_not_replace_it(remark):
    assert read_answer(PUZZLE, f"{RIGHT}\n{remark}") == CELLS


@pytest.mark.parametrize(
    "response",
    [
        "",
        f"<answer>{RIGHT}\n{ROWS[0]}</answer>",
        f"<answer>{WRONG}\n\n{RIGHT}</answer>",
        f"<answer>{RIGHT.replace('2', '.', 1)}</answer>",
        f"<answer>{RIGHT}</answer> no: <answer>I give up</answer>",
        f"<answer>{RIGHT}</answer> no: <answer>{ROWS[1]}",
        f"{RIGHT}\nNo, rather:\n{WRONG[:11]}",
        f"{RIGHT}\nNo, rather:\n{WRONG.replace('4', '5')}",
        each("{row} 1"),
        str(PUZZLE),
        f"<answer>{RIGHT}</answer> no: <answer>{PUZZLE}</answer>",
        f"{RIGHT}\nNo, rather:\n{WRONG.replace('4', '.')}",
    ],
)
def test_a_broken_or_withdrawn_grid_is_unreadable(response):
    assert read_answer(PUZZLE, response) is None


@pytest.mark.parametrize(
    "rows", [["1234", "3412", "2143", "4321"], ["4321", "2143", "3412", "1234"]]
)
@pytest.mark.parametrize("setting", ["GRID", "1 2 3 4\nGRID", "0 1 2 3\nGRID", "GRID\n1 2 3 4"])
def test_a_row_may_hold_the_symbols_in_order(rows, setting):
    cells = tuple(int(digit) - 1 for digit in "".join(rows))
    puzzle = Grid(BOARD, cells[:2] + (BLANK,) * 14)
    assert read_answer(puzzle, setting.replace("GRID", "\n".join(rows))) == cells


@pytest.mark.parametrize(
    ("symbols", "response", "cells"),
    [
        (("a", "A"), "<answer>A a</answer>", (1, 0)),
        (("red", "blue"), "<answer>Blue RED</answer>", (1, 0)),
        (("red", "sky_blue"), "\\text{sky\\_blue} & \\text{red}", (1, 0)),
        ((-1, 0, 10), "Answer: 10, −1", (2, 0)),
        ((0, 1), "1. 01", (0, 1)),
    ],
)
def test_other_alphabets(symbols, response, cells):
    assert read_answer(Grid(Board(1, 2, symbols), (BLANK, BLANK)), response) == cells


@pytest.mark.parametrize(
    "piece", ["<answer>", "<think>", "</think>", "1\n", "1 ", "a 1 ", "` ", "\\begin{array}{", "<a"]
)
def test_the_work_is_linear_in_the_response(piece):
    def calls(text):
        made = []
        sys.setprofile(lambda *_: made.append(None))
        try:
            read_answer(PUZZLE, text)
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls("<answer>" + piece * 1000) <= 10 * calls("<answer>" + piece * 100)
