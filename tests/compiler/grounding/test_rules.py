"""Instances of rules: their arguments, their descriptions and their order."""

import pickle

from gw.worlds.loading import loads

FAMILY = """grid 2x2
symbols red, green
let k = 7
rule Inner(n) { describe inner, k, -1, (n, (_, in)) }
rule Outer(colour) {
  let h = 2
  describe link, "{h}x{k}", colour, h
  apply Inner(0)
}
rule Both { apply Inner(10), Inner(9), Inner(n=9) }
rule Silent() { }
apply Inner(1)
"""


def test_descriptions():
    world = loads(FAMILY, rules=["Outer(green)", "Silent", "Both"])
    assert [rule.name for rule in world.added] == ["Both", "Outer(green)", "Silent"]
    assert world.tokens == (
        ("inner", "k", "-1", "(9,(_,in))"),
        ("inner", "k", "-1", "(10,(_,in))"),
        ("inner", "k", "-1", "(1,(_,in))"),
        ("link", "2x7", "green", "2"),
    )


def test_a_family_describes_only_what_is_added():
    source = FAMILY + "pool 1..2 {\n for n in [10, 9, 9] { Inner(n=n), }, Silent,\n Both }"
    family = loads(source)
    assert family.tokens == ()
    assert [r.name for r in family.pool.instances] == [
        "Both",
        "Inner(n=9)",
        "Inner(n=10)",
        "Silent",
    ]
    assert loads(source, rules=["Inner(9)"]) == family.with_rules(["Inner(n=9)"])


def test_an_instance_holds_its_definition_and_its_arguments():
    source = """grid 2x2
symbols red, green
use lines
# Not part of the meaning.
## The line rises,
## and ends in the colour.
rule Rising(line, colour) {
  describe rising, _, (line, 2, r2c1), colour
  apply SlowThermo(line)
}
apply Rising(colour=green, line=reverse(row(2)))
forbid [a b  # The top row.
        b a]
"""
    rule, statement = pickle.loads(pickle.dumps(loads(source))).rules
    assert (rule.kind, rule.definition.signature) == ("Rising", "Rising(line, colour)")
    assert (rule.meaning, rule.definition.span.line) == (
        "The line rises, and ends in the colour.",
        7,
    )
    line, colour = rule.arguments.values()
    assert (rule.cells, line[0].col, colour, colour.name) == ((3, 2), 2, 1, "green")
    assert rule.slots == (("rising", "_", (line, 2, line[1]), colour),)
    assert [(part.kind, part.arguments) for part in rule.parts] == [("SlowThermo", {"line": line})]
    assert (statement.kind, statement.definition) == ("forbid [a b; b a]", None)


def test_an_argument_costs_what_its_graph_costs():
    lets = "".join(f"let a{i + 1} = (a{i} * r1c2 + abs(a{i} - r1c3)) % 7\n" for i in range(30))
    rule = "rule Big(n) { require n > 3 }\napply Big(a30), Big(a29), Big(n=a30)"
    world = loads(f"grid 1x4\nsymbols 0..2\nlet a0 = r1c1 + r1c4\n{lets}{rule}")
    assert [rule.name for rule in world.rules] == ["Big(a30)", "Big(a29)"]
