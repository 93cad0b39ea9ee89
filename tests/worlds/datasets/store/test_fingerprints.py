import numpy as np

from gw.worlds.datasets.store.fingerprints import FingerprintSet, fingerprints


def test_a_fingerprint_set_is_a_set():
    rng, held, plain = np.random.default_rng(0), FingerprintSet(), set()
    for size in rng.integers(0, 60, 40):
        rows = rng.integers(-1, 3, (size, 5))
        assert held.holds(fingerprints(rows)).tolist() == [bytes(row) in plain for row in rows]
        held.add(fingerprints(rows.astype(np.int8)))
        plain.update(map(bytes, rows))
