import pytest

from gw.worlds.datasets import grade

inspect_ai = pytest.importorskip("inspect_ai", reason="the extra `inspect` is not installed")


def test_inspect_scores_a_scripted_model_as_grade_does(small, tmp_path):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from gw.worlds.datasets.formats.inspect_task import puzzles

    task = puzzles(str(small.path), parts=["L1", "L3"])
    first = list(task.dataset)[:8]
    assert len({(s.metadata["part"], *s.metadata["rules"]) for s in first}) == 8
    answers = {sample.input: sample.target for sample in first[:3]}

    def scripted(messages, *_):
        output = ModelOutput.from_content("scripted", answers.get(messages[0].text, "No idea."))
        output.usage = ModelUsage()  # Or Inspect fetches a tokenizer to count with.
        return output

    model = get_model("mockllm/scripted", custom_outputs=scripted)
    [log] = inspect_ai.eval(task, model, limit=8, log_dir=str(tmp_path), display="none")
    scores = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    graded = grade(small, log.location, subset=True)
    assert scores == {part: each.exact_match for part, each in graded.items()}
    assert scores == {"L1": 2 / 4, "L3": 1 / 4}


def test_inspect_asks_twins_together_and_scores_pairs(twins, tmp_path):
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    from gw.worlds.datasets.formats.inspect_task import puzzles

    task = puzzles(str(twins.path), parts="L3")
    first = list(task.dataset)[:8]
    assert [s.metadata["pair"] for s in first[::2]] == [s.metadata["pair"] for s in first[1::2]]
    answers = {sample.input: sample.target for sample in first[:3]}

    def scripted(messages, *_):
        output = ModelOutput.from_content("scripted", answers.get(messages[0].text, "No idea."))
        output.usage = ModelUsage()
        return output

    model = get_model("mockllm/scripted", custom_outputs=scripted)
    [log] = inspect_ai.eval(task, model, limit=8, epochs=2, log_dir=str(tmp_path), display="none")
    scores = {name: m.value for score in log.results.scores for name, m in score.metrics.items()}
    assert scores == {"L3": 3 / 8, "L3 both_twins": 1 / 4}
    assert grade(twins, log.location, subset=True)["L3"].both_twins == 1 / 4
