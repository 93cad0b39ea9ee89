import pytest

from gw.dsl import InputError
from gw.worlds.loading import loads

OWN = "## Digits rise along a snake.\nrule Rising(line) { }\napply Rising([])\n"


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Killer", "did you mean `Cage`? Add `use areas`"),
        ("KillerCage", "did you mean `Cage`? Add `use areas`"),
        ("LitleKiller", "did you mean `LittleKiller`? Add `use outside`"),
        ("Kropki", "did you mean `Difference` or `Ratio`? Add `use neighbours`"),
        ("BlackDot", "did you mean `Ratio`? Add `use neighbours`"),
        ("XV", "did you mean `PairSum`? Add `use neighbours`"),
        ("Thermometer", "did you mean `Thermo`? Add `use lines`"),
        ("Box", "did you mean `Boxes`?"),
        ("Snakes", "did you mean `Rising`?"),
        ("Qq", ""),
    ],
)
def test_an_unknown_rule_suggests_by_spelling_and_by_meaning(name, hint):
    with pytest.raises(InputError) as raised:
        loads(f"grid 4x4\nsymbols 1..4\nuse sudoku\n{OWN}apply {name}")
    assert [error.hint for error in raised.value.diagnostics] == [hint]
