"""`gw train`, `gw eval` and `gw predict`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Final

import typer

from gw.cli import options
from gw.cli.display import note, print_json, show_progress
from gw.dsl.diagnostics import bad_input

commands = typer.Typer()

_RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A run folder, or `pretrained` for the shipped one.")
]
_Sets = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]
_Depth = Annotated[int | None, typer.Option(help="The most steps of thought for a puzzle.")]
_Restarts = Annotated[
    int | None, typer.Option(help="Try again this often while the evaluator rejects an answer.")
]
_Search = Annotated[
    bool,
    typer.Option("--search", help="Use an exact search under the rules that a graph model read."),
]
_OwnModel = Annotated[
    str | None, typer.Option("--model", help="The FILE.py or PACKAGE.MODULE of your own model.")
]
_Changed = Annotated[bool, typer.Option("--force", help="Use --model although it has changed.")]
_BREAKDOWNS: Final = ("world", "rule", "clues")


def _settings(sets: list[str] | None, **flags: object) -> dict[str, object]:
    settings: dict[str, object] = {**options.assignments("--set", sets)}
    for name, value in flags.items():
        if value is not None and str(settings.setdefault(name, value)) != str(value):
            raise bad_input(f"--{name} and --set {name}= disagree")
    return settings


@commands.command()
def train(
    setup: Annotated[
        str | None,
        typer.Option(help="What the model is told: none, description, examples or compiled."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="graph, recurrent, initializer, or your FILE.py or PACKAGE.MODULE."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A dataset. Without one, a small one is built.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="default, or the recurrent model's paper, screening or fast.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Fit the whole schedule into this time.")
    ] = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Train on fresh puzzles of the training worlds.")
    ] = False,
    warm_start: Annotated[
        str | None, typer.Option(metavar="RUN", help="Start from this run's weights and settings.")
    ] = None,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Also write TensorBoard logs in the run.")
    ] = False,
    sets: _Sets = None,
    output: options.Output = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run in -o, or the latest in runs/.")
    ] = False,
    world: Annotated[
        str | None,
        typer.Option(help="A world or family, without --data. By default, the one last compiled."),
    ] = None,
    initializer: Annotated[str | None, typer.Option(help="Which slot initializer.")] = None,
    rules: options.Rules = None,
    uses: options.Uses = None,
    lets: options.Lets = None,
    seed: options.Seed = None,
    device: options.Device = "auto",
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Train a model, and score it beside its controls."""
    from gw.learn.models.own import is_own
    from gw.learn.models.registry import chosen_model, model_kind
    from gw.learn.runs.manifest import MANIFEST
    from gw.learn.training import starting

    flags = {"setup": setup, "model": model, "preset": preset, "initializer": initializer}
    settings = _settings(sets, **flags, minutes=minutes, seed=seed, warm_start=warm_start)
    if stream:
        settings.setdefault("stream", True)
    kind, flagged = model_kind(chosen_model(settings)), bool(rules or uses or lets)
    continues = resume and (output is None or (output / MANIFEST).exists())
    family = None
    if world is None and data is None and kind.config.reads_dataset and not continues:
        family = options.world_or_last("training on", kind.default_family, None, rules, uses, lets)
    elif world is not None or flagged:
        family = options.open_world(world or kind.default_family, rules, uses, lets)
    with show_progress("training") as progress:
        run = starting.train(
            settings,
            data=data,
            world=family,
            output=output,
            resume=resume,
            tensorboard=tensorboard,
            force=force,
            device=device,
            progress=progress,
            notify=note,
        )
    config = run.config
    if as_json:
        facts = {"run": str(run.path), "model": config.model, "parameters": run.parameters}
        facts |= {"steps": run.steps, "seconds": run.seconds, "hardware": run.hardware}
        print_json(facts | (run.scores.model_dump(mode="json") if run.scores else {}))
    else:
        print(run)
    if told := config.condition.get("setup"):
        code = ["--model", str(settings.get("model"))] * is_own(config.model)
        command = shlex.join(["gw", "predict", str(run.path), "WORLD", "PUZZLES", *code])
        note(f"to solve puzzles with it: {command}")
        if config.model != "recurrent" and not {"model", "preset"} & settings.keys():
            told = "description" if told == "compiled" else told
            note(f"The published model, which wants a GPU: gw train --setup {told} --preset paper")


@commands.command("eval")
def evaluate(
    run: _RunArgument,
    data: Annotated[Path | None, typer.Option(help="A dataset other than the run's own.")] = None,
    by: Annotated[
        list[str] | None, typer.Option(help="Add a table by world, rule or clues. May repeat.")
    ] = None,
    parts: Annotated[
        list[str] | None, typer.Option("--part", help="Score only this part. May repeat.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="The most puzzles of each, evenly over its worlds.")
    ] = None,
    model: _OwnModel = None,
    force: _Changed = False,
    depth: _Depth = None,
    restarts: _Restarts = None,
    search: _Search = False,
    sets: _Sets = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Score a run at each test level, beside its controls and the dataset's baselines."""
    if unknown := set(by or ()).difference(_BREAKDOWNS):
        raise bad_input(f"--by takes {', '.join(_BREAKDOWNS)}, not `{min(unknown)}`")
    from gw.learn.evaluation import evaluating
    from gw.learn.runs.folder import open_run
    from gw.learn.runs.scores import Evaluation

    opened = open_run(run, model, force=force)
    settings = _settings(sets, depth=depth, restarts=restarts, search=search or None)
    if by and not opened.config.reads_dataset:
        raise bad_input(f"--by sorts puzzles, and the {opened.config.model} model solves none")
    if not opened.finished:
        note(f"{run} is unfinished, so this scores a checkpoint from part of its training.")
    with show_progress("evaluating") as progress:
        scores = evaluating.evaluate(
            opened,
            data,
            settings=settings,
            parts=parts or (),
            limit=limit,
            device=device,
            progress=progress,
            notify=note,
        )
    if as_json:
        print_json({"run": run, "model": opened.config.model, **scores.model_dump(mode="json")})
        return
    print(opened.heading, scores, sep="\n")
    if isinstance(scores, Evaluation):
        for breakdown in _BREAKDOWNS:
            if breakdown in (by or ()):
                print("", scores.breakdown(breakdown), sep="\n")


@commands.command(cls=options.TakesGrids)
def predict(
    run: _RunArgument,
    world: options.WorldArgument,
    puzzles: Annotated[
        str | None,
        typer.Argument(metavar="PUZZLES", help="A typed puzzle, a file or -."),
    ] = None,
    examples: Annotated[
        str | None, typer.Option(metavar="GRIDS", help="Solved grids to show, not sampled ones.")
    ] = None,
    model: _OwnModel = None,
    force: _Changed = False,
    depth: _Depth = None,
    restarts: _Restarts = None,
    search: _Search = False,
    sets: _Sets = None,
    rules: options.Rules = None,
    uses: options.Uses = None,
    lets: options.Lets = None,
    chars: options.Chars = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Solve puzzles with a trained run, and say whether each answer obeys the rules."""
    from gw.compiler import reading
    from gw.compiler.queries.checking import clashes
    from gw.learn.evaluation import prediction
    from gw.learn.runs.folder import open_run
    from gw.worlds.posing import each_posed

    opened, loaded = open_run(run, model, force=force), options.open_world(world, rules, uses, lets)
    groups = options.many_puzzles(loaded, puzzles, chars, marks=False)
    shown = {}
    if examples is not None:
        with reading.opened(examples) as source:
            for board in dict.fromkeys(group.world.board for group in groups):
                shown[board] = reading.read_grids(board, source, chars, solved=True, note=note)
    settings = _settings(sets, depth=depth, restarts=restarts, search=search or None)
    with show_progress("predicting") as progress:
        answers = [
            answer
            for own, grids in groups
            for answer in prediction.predict(
                opened,
                own,
                None if puzzles is None else grids,
                examples=shown.get(own.board),
                settings=settings,
                device=device,
                progress=progress,
            )
        ]
    model, hopeful = opened.config.model, False
    for number, ((own, grid), answer) in enumerate(
        zip(each_posed(groups), answers, strict=True), 1
    ):
        broken = () if answer.valid else clashes(own, grid)
        hopeful |= not (answer.valid or broken)
        for clash in broken:
            note(f"puzzle {number}: the givens break {clash}")
    if as_json:
        for answer in answers:
            print_json(asdict(answer) | {"solution": answer.solution.rows(), "model": model})
    else:
        note(opened.heading)
        print(*answers, sep="\n\n", flush=True)
        if hopeful:
            note("More --depth or --restarts may help. `gw solve` says whether there is an answer.")
