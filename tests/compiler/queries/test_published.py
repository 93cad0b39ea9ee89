import pytest
from published import records, with_library, written_out

from gw.compiler.queries.solving import solve
from gw.worlds.loading import loads


@pytest.mark.parametrize("source", [with_library, written_out])
def test_published_puzzles_by_sat(cases, source):
    for record in records(cases):
        answer = solve(loads(source(record)), engine="sat", limit=record["solution_count"] + 1)
        assert answer.complete and len(answer.solutions) == record["solution_count"], record["id"]
        if answer.status == "unique":
            assert answer.solution.rows() == record["solution"], record["id"]
