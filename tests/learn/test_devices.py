import pytest
import torch
from tiny_runs import TINY

from gw.dsl import InputError
from gw.learn import train
from gw.learn.devices import pick_device
from gw.learn.models.registry import configure


@pytest.mark.parametrize(
    ("built", "gpus", "picked"),
    [
        ("sm_75 sm_80 sm_90", [(8, 6)], "cuda:0"),
        ("sm_75 sm_80 sm_90", [(6, 1)], "cpu"),
        ("sm_75 sm_80 sm_90", [(7, 0)], "cpu"),
        ("sm_75 sm_80 sm_90", [(12, 0)], "cpu"),
        ("sm_75 sm_80 sm_90", [(6, 1), (9, 0)], "cuda:1"),
        ("sm_90 compute_90", [(12, 0)], "cuda:0"),
        ("sm_100a compute_100a", [(10, 3)], "cpu"),
        ("sm_100 sm_120", [(12, 1)], "cuda:0"),
        ("gfx90a gfx1100", [(9, 0)], "cuda:0"),
    ],
)
def test_auto_takes_only_a_gpu_that_torch_has_code_for(monkeypatch, built, gpus, picked):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "device_count", gpus.__len__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
    monkeypatch.setattr(torch.cuda, "get_device_capability", gpus.__getitem__)
    assert str(pick_device("auto")) == picked
    if picked != "cuda:0":
        with pytest.raises(InputError, match="cannot run on cuda"):
            pick_device("cuda")


def test_only_a_large_model_gets_several_threads():
    small = [{"setup": "compiled"}, {}, {"model": "recurrent"}, {"model": "initializer"}]
    assert [configure(settings).useful_threads for settings in small] == [1] * 4
    assert configure({"preset": "paper"}).useful_threads >= 16


def test_a_small_model_trains_on_one_thread_and_gives_the_others_back(data, tmp_path):
    before, during = torch.get_num_threads(), set()
    torch.set_num_threads(2)
    try:
        run = train(
            TINY,
            data=data,
            output=tmp_path,
            progress=lambda *_: during.add(torch.get_num_threads()),
        )
        assert (during, torch.get_num_threads()) == ({1}, 2) and run.hardware.endswith("1 thread")
    finally:
        torch.set_num_threads(before)
