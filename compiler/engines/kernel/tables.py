"""Which worlds the kernel takes, and in which layout."""

from gw.compiler import ir
from gw.compiler.analysis.implied import implied, is_one_to_one
from gw.compiler.engines.kernel.clause_tables import build_clauses, fits_clauses
from gw.compiler.engines.kernel.layouts import LANE_BITS, Tables
from gw.compiler.engines.kernel.network_tables import build_network
from gw.compiler.engines.kernel.propagator_choice import TABLE_ROWS, form_of, general_form
from gw.compiler.engines.kernel.relations import Relations, relations_of
from gw.compiler.support.jobs import Deadline
from gw.compiler.world import World
from gw.dsl.diagnostics import bad_input

MOST_CELLS = 1_024
MOST_WIDER_CONSTRAINTS = 4_096
_NARROW = (ir.Domain, ir.Pair, ir.Distinct)


def supports(world: World) -> bool:
    return _obstacle(world) is None


def require_support(world: World) -> None:
    if obstacle := _obstacle(world):
        raise bad_input(f"the kernel cannot take {obstacle}", hint="use --engine auto or sat")


def _obstacle(world: World) -> str | None:
    board = world.board
    if len(board.symbols) > LANE_BITS:
        return f"more than {LANE_BITS} symbols"
    if board.size > MOST_CELLS:
        return f"more than {MOST_CELLS:,} cells"
    wider = [c for c in world.constraints if not isinstance(c, _NARROW)]
    if any(map(ir.reads_a_graph, wider)):
        rule = next(rule for rule in world.rules if any(map(ir.reads_a_graph, rule.constraints)))
        return f"`{rule.name}`: it asks what is connected"
    symbols = len(board.symbols)
    if len(wider) <= MOST_WIDER_CONSTRAINTS and all(general_form(c, symbols) for c in wider):
        return None
    relations = relations_of(world.constraints, board)
    if len(relations.wider) > MOST_WIDER_CONSTRAINTS:
        return f"more than {MOST_WIDER_CONSTRAINTS:,} conditions on three cells or more"
    for formula in relations.wider:
        if form_of(formula, relations) is None:
            rule = next(rule for rule in world.rules if formula in rule.constraints)
            return (
                f"`{rule.name}`: it is not a sum, and its cells have over {TABLE_ROWS:,} fillings"
            )
    return None


def search_tables(world: World, deadline: Deadline) -> Tables:
    """The world and what it implies, in the layout that searches it faster."""
    relations = relations_of((*world.constraints, *implied(world)), world.board)
    if fits_clauses(relations) and not _needs_arcs(relations):
        return build_clauses(relations, deadline, merge_links=True)
    return build_network(relations, deadline)


def singles_tables(world: World, deadline: Deadline) -> Tables:
    """Tables that deduce just what `digging.singles` does, in a puzzle that has a solution."""
    relations = relations_of(world.constraints, world.board)
    if fits_clauses(relations):
        return build_clauses(relations, deadline, merge_links=False)
    return build_network(relations, deadline, singles_only=True)


def _needs_arcs(relations: Relations) -> bool:
    """Whether a pair can rule a symbol out while the other cell still has several.

    Clauses react only to placed symbols. They are far quicker, but blind to orderings and the like.
    """
    half = relations.symbols / 2
    return any(
        not is_one_to_one(table) and any(mask.bit_count() < half for mask in table)
        for table in set(relations.pairs.values())
    )
