"""Which worlds the kernel takes, and in which layout."""

from collections.abc import Generator
from dataclasses import dataclass

from gw.compiler import ir
from gw.compiler.analysis.implied import implied, is_one_to_one
from gw.compiler.engines.kernel.clause_tables import build_clauses, fits_clauses
from gw.compiler.engines.kernel.layouts import LANE_BITS, Clauses, Layout, Network, Tables
from gw.compiler.engines.kernel.network_tables import build_network
from gw.compiler.engines.kernel.propagator_choice import Propagators, choose_propagators
from gw.compiler.engines.kernel.relations import Relations, relations_of
from gw.compiler.engines.sliced import finish
from gw.compiler.support.jobs import NEVER, Deadline
from gw.compiler.world import World
from gw.dsl.diagnostics import InputError, bad_input

MOST_CELLS = 1_024
MOST_WIDER_CONSTRAINTS = 4_096


@dataclass(frozen=True)
class Blueprint:
    """All that is decided of a world's tables before any machine code is needed."""

    layout: Layout
    relations: Relations
    propagators: Propagators
    singles_only: bool = False

    def tables(self, deadline: Deadline) -> Tables:
        if self.layout is Clauses:
            return build_clauses(self.relations, deadline, merge_links=not self.singles_only)
        return build_network(self.relations, self.propagators, deadline, self.singles_only)


def supports(world: World) -> bool:
    try:
        finish(drafting(world), NEVER)
    except InputError:
        return False
    return True


def drafting(world: World) -> Generator[None, None, Blueprint]:
    """The world and what it implies, in the layout that searches it faster.

    Raises `InputError`, with the cause, for a world that the kernel does not take.
    """
    if obstacle := _plain_obstacle(world):
        raise _refusal(obstacle)
    relations = relations_of((*world.constraints, *implied(world)), world.board)
    propagators = yield from choose_propagators(relations, world.rules)
    for formula in propagators.left_out:  # One that is only implied will not be missed.
        if rule := next((rule for rule in world.rules if formula in rule.constraints), None):
            raise _refusal(f"`{rule.name}`: it has too much to remember from cell to cell")
    layout = Clauses if fits_clauses(relations) and not _needs_arcs(relations) else Network
    return Blueprint(layout, relations, propagators)


def singles_tables(world: World, deadline: Deadline) -> Tables | None:
    """Tables that deduce just what `digging.singles` does, in a puzzle that has a solution.

    There are none if some constraint has no propagator by itself.
    """
    relations = relations_of(world.constraints, world.board)
    propagators = finish(choose_propagators(relations, None), deadline)
    if propagators.left_out:
        return None
    layout = Clauses if fits_clauses(relations) else Network
    return Blueprint(layout, relations, propagators, singles_only=True).tables(deadline)


def _refusal(obstacle: str) -> InputError:
    return bad_input(f"the kernel cannot take {obstacle}", hint="use --engine auto or sat")


def _plain_obstacle(world: World) -> str | None:
    if len(world.board.symbols) > LANE_BITS:
        return f"more than {LANE_BITS} symbols"
    if world.board.size > MOST_CELLS:
        return f"more than {MOST_CELLS:,} cells"
    narrow = (ir.Domain, ir.Pair, ir.Distinct)
    wider = [c for c in world.constraints if not isinstance(c, narrow)]
    if any(map(ir.reads_a_graph, wider)):
        rule = next(rule for rule in world.rules if any(map(ir.reads_a_graph, rule.constraints)))
        return f"`{rule.name}`: it asks what is connected"
    if len(wider) > MOST_WIDER_CONSTRAINTS:
        return f"more than {MOST_WIDER_CONSTRAINTS:,} conditions on three cells or more"
    return None


def _needs_arcs(relations: Relations) -> bool:
    """Whether a pair can rule a symbol out while the other cell still has several.

    Clauses react only to placed symbols. They are far quicker, but blind to orderings and the like.
    """
    half = relations.symbols / 2
    return any(
        not is_one_to_one(table) and any(mask.bit_count() < half for mask in table)
        for table in set(relations.pairs.values())
    )
