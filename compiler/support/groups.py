"""What hangs together in a graph."""

from collections.abc import Iterable


def groups_of(size: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """For each vertex, all those that are joined to it. The vertices of a group share one list."""
    groups = [[vertex] for vertex in range(size)]
    for first, second in links:
        small, large = sorted((groups[first], groups[second]), key=len)
        if small is not large:
            large += small
            for vertex in small:
                groups[vertex] = large
    return groups
