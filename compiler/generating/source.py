"""A generated puzzle as the text of an ordinary world, which needs no other file of the user's."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, takewhile

from gw.compiler.generating.sites import Clue, Sites
from gw.compiler.grid import HOLE, Board, Grid
from gw.compiler.support.chunks import chunks
from gw.compiler.values import UNSPELT, Value, spell
from gw.compiler.world import Rule, World
from gw.dsl import syntax
from gw.dsl.diagnostics import SourceFile, bad_input
from gw.dsl.lalr import lalr
from gw.dsl.line_breaks import top_level_statements
from gw.dsl.program import Program, is_library, library_name

_WIDTH = 100
_HEADING = re.compile(r"^# *(?:Title|Author|Rules):.*(?:\n#   .*)*", re.IGNORECASE | re.MULTILINE)
_RULES = re.compile(r"# *Rules:", re.IGNORECASE)
_CONSTRAINTS = (
    syntax.Distinct,
    syntax.Restrict,
    syntax.Link,
    syntax.Shift,
    syntax.Forbid,
    syntax.Require,
)
_LEFT_OUT = (
    syntax.GridSize,
    syntax.Holes,
    syntax.Given,
    syntax.Pool,
    syntax.Solution,
    syntax.Clues,
)


class Writer:
    """Joins the program's own files, less all that only digging reads, and adds the clues."""

    def __init__(self, program: Program, read: Callable[[str], World]) -> None:
        self._read, sources = read, program.sources
        own = {name: text for name, text in sources.files.items() if not is_library(name)}
        self._joins_files = len(own) > 1
        files = (name for name in (sources.entry, *own) if _HEADING.search(own.get(name, "")))
        self._heading: list[str] = []
        if headed := next(files, None):
            is_whole = not _has_rules_beyond(program, headed)
            lines = _HEADING.findall(own[headed])
            self._heading = [line for line in lines if is_whole or not _RULES.match(line)]
        used = (name for by in ("", *own) for name in sources.imports.get(by, {}).values())
        self._uses = [
            f"use {library_name(name)}" for name in dict.fromkeys(filter(is_library, used))
        ]
        extents = {name: list(_extents(SourceFile(name, text))) for name, text in own.items()}
        self._texts: dict[syntax.Statement, str] = {}
        has_symbols = any(
            isinstance(s, syntax.Symbols) and s.span.file not in own for s in program.statements
        )
        for statement in program.statements:
            file, at = statement.span.file, statement.span.start
            is_again = has_symbols and isinstance(statement, syntax.Symbols)
            if isinstance(statement, syntax.Let) and statement.key in sources.lets:
                if file not in own:
                    raise bad_input(f"a puzzle's text cannot change `{statement.key}` of {file}")
                self._texts[statement] = f"let {statement.key} = {sources.lets[statement.key]}"
            elif file in own and not is_again and not isinstance(statement, _LEFT_OUT):
                has_symbols |= isinstance(statement, syntax.Symbols)
                self._texts[statement] = next(text for end, text in extents[file] if at < end)
        self._texts |= {added: f"apply {added.span.text}" for added in program.added}
        # A layout is written as its value, so it reads no name.
        self._reads = {
            s: set() if isinstance(s, syntax.Layout) else syntax.words_read(s) for s in self._texts
        }

    def text(self, sites: Sites, clues: Sequence[Clue], givens: Grid) -> str:
        stated = [clue for clue in clues if not clue.is_given]
        # A draft may well say again what its generator does, such as `apply Masyu`.
        body = dict.fromkeys(
            _folded(f"let {s.name.word} = {_spelt(sites.evaluator.top_level(s))}")
            if isinstance(s, syntax.Layout)
            else self._texts[s]
            for s in self._needed({clue.rule.kind for clue in stated})
        )
        applied = [
            line
            for _, alike in groupby(stated, lambda clue: clue.rule.kind)
            for line in _applications(map(instance_text, alike))
        ]
        given = ['given "\n  {}"'.format(str(givens).replace("\n", "\n  "))] * bool(givens.clues)
        head = [*self._heading, *_board(givens.board), *self._uses]
        text = "\n\n".join("\n".join(part) for part in (head, body, applied, given) if part) + "\n"
        if self._joins_files:
            _check_same([*sites.world.rules, *(c.rule for c in stated)], self._read(text).rules)
        return text

    def _needed(self, words: set[str]) -> list[syntax.Statement]:
        """The statements that have an effect, and the definitions that they or the words need."""
        needed: set[syntax.Statement] = set()
        while more := [
            s
            for s in self._texts
            if s not in needed
            and (not isinstance(s, syntax.Let | syntax.RuleDefinition) or s.name.word in words)
        ]:
            needed.update(more)
            words = words.union(*(self._reads[s] for s in more))
        return [statement for statement in self._texts if statement in needed]


def _check_same(proved: Sequence[Rule], read: Sequence[Rule]) -> None:
    """Once files are joined, a name of one may hide a built-in or a variable of another."""
    for rules, others in ((proved, read), (read, proved)):
        said = {constraint for rule in others for constraint in rule.constraints}
        for rule in (rule for rule in rules if not said.issuperset(rule.constraints)):
            title = f"`{rule.name}` changes its meaning once the files are joined in one puzzle"
            hint = "a `let` of another file has a name that it uses: rename one of them"
            raise bad_input(title, hint=hint)


def _has_rules_beyond(program: Program, file: str) -> bool:
    """Whether a flag or another file adds a rule, which this one's `# Rules:` would not tell."""
    for name in (covered := [file]):
        covered += {*program.sources.imports.get(name, {}).values()}.difference(covered)
    stating = [s for s in program.statements if not isinstance(s, syntax.RuleDefinition)]
    told: set[str] = set()  # Any clue of the genre, and its other instances as they are written.
    for statement in (s for s in stating if s.span.file in covered):
        if isinstance(statement, syntax.Solution):
            continue
        instances = (n for n in syntax.walk(statement) if isinstance(n, syntax.Instance))
        is_clue = isinstance(statement, syntax.Clues)
        told.update(n.rule.word if is_clue else n.span.text for n in instances)
    others = (s for s in (*stating, *program.added) if s.span.file not in covered)
    return any(
        isinstance(node, _CONSTRAINTS)
        or (isinstance(node, syntax.Instance) and told.isdisjoint((node.rule.word, node.span.text)))
        for statement in others
        if not isinstance(statement, syntax.Solution)
        for node in syntax.walk(statement)
    )


def instance_text(clue: Clue) -> str:
    arguments = ", ".join(map(_spelt, clue.values or ()))
    return clue.rule.kind + (f"({arguments})" if arguments else "")


def _spelt(value: Value) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelt, value))}]"
    if isinstance(value, bool):
        return f"0 {'==' if value else '!='} 0"
    if (text := spell(value)) == UNSPELT:
        raise bad_input("a layout or a clue holds a value that cannot be written down")
    return text


def _applications(instances: Iterable[str]) -> Iterator[str]:
    line = ""
    for text in instances:
        if line and len(line) + len(text) + 2 <= _WIDTH:
            line += f", {text}"
            continue
        yield from filter(None, [line])
        line = _folded(f"apply {text}")
    yield line


def _folded(line: str) -> str:
    """A long list of lists gets a line for each."""
    if len(line) <= _WIDTH or '"' in line:
        return line
    return line.replace("[[", "[\n  [").replace("], [", "],\n  [")


def _board(board: Board) -> list[str]:
    wrap = ["", " wrap rows", " wrap cols", " wrap"][board.wrap_rows + 2 * board.wrap_cols]
    drawing = "".join(HOLE if cell in board.holes else "." for cell in range(board.size))
    rows = chunks(drawing, board.width)
    holes = ['holes "\n  {}"'.format("\n  ".join(rows))] if board.holes else []
    return [f"grid {board.height}x{board.width}{wrap}", *holes]


def _extents(source: SourceFile) -> Iterator[tuple[int, str]]:
    """Where each top-level statement ends, and its text with the `##` lines above it."""
    lexed = lalr().parse_interactive(source.text).lexer_thread.lex(None)
    for tokens in top_level_statements(source, lexed):
        start, end = tokens[0].start_pos or 0, tokens[-1].end_pos or 0
        above = source.text[:start].split("\n")[:-1]
        meaning = list(takewhile(lambda line: line.strip().startswith("##"), reversed(above)))
        yield end, "\n".join([*reversed(meaning), source.text[start:end]])
