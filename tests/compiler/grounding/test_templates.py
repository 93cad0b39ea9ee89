"""A pattern is worked out once and then moved, which must not change what it says."""

import pytest

from gw.worlds.loading import loads


@pytest.mark.parametrize("grid", ["3x4", "3x4 wrap"])
@pytest.mark.parametrize(
    "condition",
    [
        "a < b and c in [1, 3]",
        "a * b + max([b, c]) % 3 == 2",
        "a + b == c + r1c2",
        "a > 3",
        "a > 0",
    ],
)
def test_a_pattern_is_its_condition_at_each_place(grid, condition):
    top = f"grid {grid}\nsymbols 1..3\n"
    pattern = loads(f"{top}forbid [a b; c _] where ({condition}) and a + b + c > 0")
    spelt_out = loads(
        f"""{top}for a, b in moves(0, 1), above, c in moves(1, 0) if above in [a] {{
          require not (({condition}) and a + b + c > 0)
        }}"""
    )
    assert set(pattern.constraints) == set(spelt_out.constraints)
