"""Train a language model on a dataset's puzzles with TRL's GRPO. It needs the extra `trl`.

gw dataset -o data
python examples/grpo.py data --steps 100 -o tuned
"""

import argparse
from pathlib import Path

from gw.compiler import Grid
from gw.worlds import prompt, reward
from gw.worlds.datasets import open_dataset


def training_rows(data, size):
    """Puzzles of the training part alone, spread over its worlds, so the levels stay unseen."""
    train = data["train"]
    for row in train.sample(size):
        world = int(train.worlds[row])
        puzzle = Grid(data.board_of(world), tuple(train.puzzles[row].tolist()))
        message = {"role": "user", "content": prompt(data.world(world), puzzle)}
        yield {"prompt": [message], "world": world, "puzzle": puzzle.line()}


def reward_function(data, partial):
    """TRL passes each column of the rows by its name, with one entry for each completion."""

    def solved(completions, world, puzzle, **_):
        return [
            reward(data.world(index), givens, messages[-1]["content"], partial=partial)
            for messages, index, givens in zip(completions, world, puzzle, strict=True)
        ]

    return solved


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="a dataset's folder")
    parser.add_argument("-o", "--output", type=Path, default=Path("tuned"))
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--generations", type=int, default=8, help="responses to each prompt")
    parser.add_argument("--tokens", type=int, default=256, help="the longest response")
    parser.add_argument("--partial", action="store_true", help="give credit for some right cells")
    args = parser.parse_args()
    if args.output.exists():
        parser.error(f"{args.output} already exists")
    data = open_dataset(args.data)

    import torch
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    gpu = torch.cuda.is_available()
    trainer = GRPOTrainer(
        model=args.model,
        reward_funcs=reward_function(data, args.partial),
        train_dataset=Dataset.from_list(list(training_rows(data, args.steps))),
        args=GRPOConfig(
            output_dir=str(args.output),
            max_steps=args.steps,
            per_device_train_batch_size=args.generations,  # One prompt a step.
            num_generations=args.generations,
            max_completion_length=args.tokens,
            logging_steps=1,
            use_cpu=not gpu,
            bf16=gpu and torch.cuda.is_bf16_supported(),
            report_to="none",
        ),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
