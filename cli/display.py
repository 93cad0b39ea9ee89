"""Results go to standard output; notes and progress go to standard error."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gw.compiler.support.jobs import Progress

_SECONDS_BETWEEN_LOG_LINES = 10.0
_SECONDS_FOR_A_RATE = 2.0


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_json(fields: object) -> None:
    print(json.dumps(fields))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells stay plain text. A terminal folds long ones, and a pipe gets a line for each row."""
    from gw.compiler.support.text_tables import text_table

    print(text_table(header, rows, fold=True))


@contextmanager
def show_progress(label: str) -> Iterator["Progress"]:
    """A bar with the time left on a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _log_lines(label)
        return
    from rich import console, progress, text

    class TimeLeft(progress.TimeRemainingColumn):
        def render(self, task: progress.Task) -> text.Text:
            has_rate = task.speed and (task.elapsed or 0) >= _SECONDS_FOR_A_RATE
            return super().render(task) if has_rate else text.Text()

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        TimeLeft(),
        # Results pass through this console, and must not gain line breaks on the way.
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(label, total=None)

        def update(done: float, total: float, detail: str) -> None:
            before = bar.tasks[0].completed
            if done < before or not before:  # A new phase, or work that resumes: no rate yet.
                bar.reset(task, completed=int(done))
            bar.update(
                task, completed=done, total=total or None, description=f"{label} {detail}".strip()
            )

        yield update


def _log_lines(label: str) -> "Progress":
    logged = started = time.monotonic()
    first_share = last_share = 0.0

    def log(done: float, total: float, text: str) -> None:
        nonlocal logged, started, first_share, last_share
        now, share = time.monotonic(), done / total if total else 0.0
        if share < last_share or not last_share:  # A new phase, or work that resumes.
            started, first_share = now, share
        last_share = share
        if now - logged >= _SECONDS_BETWEEN_LOG_LINES:
            gained = share - first_share
            has_rate = gained > 0 and now - started >= _SECONDS_FOR_A_RATE
            left = f", {(1 - share) * (now - started) / gained:.0f} s left" if has_rate else ""
            note(f"{label}: {f'{share:.0%}{left}  ' if total else ''}{text}".rstrip())
            logged = now

    return log
