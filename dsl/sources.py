"""All the text that a world is made from, so that it can be stored and loaded again."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Sources:
    """A world's files and options. It survives `dataclasses.asdict` and JSON."""

    entry: str
    files: dict[str, str] = field(repr=False)  # name -> text
    imports: dict[str, dict[str, str]]  # importing file -> target as written -> name
    uses: list[str] = field(default_factory=list)
    lets: dict[str, str] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)
