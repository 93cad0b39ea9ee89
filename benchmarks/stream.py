"""How fast the stream feeds each rank, and whether the ranks have a puzzle in common.

gw dataset paper --split axis -o data
torchrun --nproc-per-node 2 --master-addr 127.0.0.1 benchmarks/stream.py data
"""

import sys
import time
from itertools import islice

import numpy as np
from torch import distributed
from torch.utils.data import DataLoader

from gw.learn import Stream
from gw.worlds.datasets.store.fingerprints import fingerprints

BATCH = 512


def main(path, puzzles=1_000_000):
    distributed.init_process_group("gloo")
    began = time.process_time()
    hashes = [
        fingerprints(batch["puzzle"].numpy())
        for batch in islice(DataLoader(Stream(path, BATCH), batch_size=None), puzzles // BATCH)
    ]
    seconds = time.process_time() - began
    ranks = [None] * distributed.get_world_size()
    distributed.all_gather_object(ranks, (np.concatenate(hashes), seconds))
    if distributed.get_rank() == 0:
        for rank, (found, spent) in enumerate(ranks):
            print(f"rank {rank}: {len(found):,} puzzles, {len(found) / spent:,.0f} a CPU second")
        distinct = np.concatenate([np.unique(found) for found, _ in ranks])
        print(f"in common: {len(distinct) - len(np.unique(distinct))}")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
