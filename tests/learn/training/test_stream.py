import pickle
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from tiny_runs import TINY, stop_at
from torch.utils.data import DataLoader

from gw.compiler.digging import Digger
from gw.dsl import InputError
from gw.learn import Stream, evaluate, train
from gw.learn.runs.seen import Seen
from gw.worlds.datasets import build_dataset, open_dataset
from gw.worlds.datasets.store.fingerprints import fingerprints

SIZES = {"worlds": 12, "puzzles": 20, "test_worlds": 3, "test_puzzles": 8, "min_grids": 10}


@pytest.fixture(scope="module")
def loose(family_file, tmp_path_factory):
    path = tmp_path_factory.mktemp("loose")
    return build_dataset(family_file, path, **SIZES, blanks=(6, 10), strict=False, seed=1, jobs=1)


@pytest.fixture(scope="module")
def released():
    return open_dataset(Path(__file__).parents[2] / "fixtures" / "dataset-v1")


def taken(stream, count):
    batches = list(islice(stream, count))
    return {key: torch.cat([batch[key] for batch in batches]).numpy() for key in batches[0]}


def as_set(grids):
    return set(map(tuple, grids.reshape(-1, grids.shape[-1]).tolist()))


@pytest.mark.parametrize("name", ["data", "loose", "released"])
def test_puzzles_are_sound_and_nothing_held_out_is_shown(request, name):
    dataset = request.getfixturevalue(name)
    rows = taken(Stream(dataset, 100, examples=2), 12)
    for part in (dataset[name] for name in dataset if name != "train"):
        assert as_set(part.solutions).isdisjoint(
            as_set(rows["solution"]) | as_set(rows["examples"])
        )
        assert as_set(part.puzzles).isdisjoint(as_set(rows["puzzle"]))
    assert not (rows["examples"] == rows["solution"][:, None]).all(2).any()
    for world in np.unique(rows["world"]):
        assert dataset.worlds[world].role == "train"
        counts, found = Digger(dataset.world(world)).solve(rows["puzzle"][rows["world"] == world])
        assert (counts == 1).all() and (found == rows["solution"][rows["world"] == world]).all()


def test_ranks_share_no_puzzle_even_in_a_small_world(data, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    found = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        found.append(as_set(taken(Stream(data, 100), 12)["puzzle"]))
    assert found[0].isdisjoint(found[1])


def test_a_stream_sent_to_another_process_takes_the_right_rank(data, monkeypatch):
    def first(stream):
        return taken(stream, 1)["puzzle"].tolist()

    from_launcher = pickle.dumps(Stream(data, 8))
    with monkeypatch.context() as group:
        for name, value in (("is_initialized", True), ("get_rank", 1), ("get_world_size", 2)):
            group.setattr(torch.distributed, name, lambda value=value: value)
        second_rank, to_worker = first(Stream(data, 8)), pickle.dumps(Stream(data, 8))
        assert first(pickle.loads(from_launcher)) == second_rank
    assert first(pickle.loads(to_worker)) == second_rank != first(Stream(data, 8))


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("workers", [0, 2])
def test_a_loader_resumes_exactly(data, workers):
    def puzzles(start, seed=0):
        loader = DataLoader(Stream(data, 100, seed=seed, start=start), None, num_workers=workers)
        return taken(loader, 9 - start)["puzzle"]

    assert (puzzles(0)[700:] == puzzles(7)).all() and (puzzles(7) != puzzles(7, seed=1)).any()


def test_a_streamed_run_resumes_exactly_and_records_its_grids(data, loose, tmp_path):
    settings = TINY | {"stream": True, "setup": "examples", "group": 2}
    whole = train(settings, data=data, output=tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(settings, data=data, output=tmp_path / "parts", progress=stop_at(0.8))
    parts = train(output=tmp_path / "parts", resume=True).weights("last")
    assert all(torch.equal(parts[key], value) for key, value in whole.weights("last").items())
    met = fingerprints(taken(Stream(data, 100, examples=2), 1)["examples"].reshape(-1, 16))
    assert np.isin(met, np.fromfile(whole.path / "streamed.bin", "<u8")).all()
    assert np.isin(met, whole._seen().grids).all()
    Path(whole.path, "streamed.bin").unlink()
    with pytest.raises(InputError, match="no streamed.bin"):
        evaluate(whole, loose)


def test_a_warm_start_takes_the_weights_and_counts_what_they_met(data, loose, tmp_path):
    parent = train(TINY, data=loose, output=tmp_path / "parent")
    child = train(warm_start=parent.path, steps=0, data=data, output=tmp_path / "child")
    assert all(torch.equal(child.weights()[key], value) for key, value in parent.weights().items())
    met = Seen.of(loose, None)
    fresh = sum(
        (
            ~np.isin(fingerprints(data[level].solutions), met.grids)
            & ~np.isin(fingerprints(data[level].puzzles), met.puzzles)
        ).sum()
        for level in data.levels
    )
    for scores in (child.scores, evaluate(child.path)):
        assert sum(level.available for level in scores.levels.values()) == fresh
        assert scores.novelty.seen_grids + scores.novelty.seen_puzzles > 0
    with pytest.raises(InputError, match="cannot be replaced"):
        train(warm_start=parent.path, data=data, output=parent.path, force=True)


def test_tensorboard_has_each_step_once_after_resuming(data, tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    with pytest.raises(KeyboardInterrupt):
        train(TINY, data=data, output=tmp_path, tensorboard=True, progress=stop_at(0.9))
    run = train(output=tmp_path, resume=True, tensorboard=True)
    logged = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("train/loss")
    rows = [row for row in run.metrics if "loss" in row]
    assert [event.step for event in logged] == [row["step"] for row in rows]
    assert [event.value for event in logged] == pytest.approx([row["loss"] for row in rows])
