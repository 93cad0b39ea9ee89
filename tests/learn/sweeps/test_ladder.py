import json

from slot_families import AFFINE, family

QUICK = ["--set", "eval_examples=2", "--set", "validations=1"]


def test_the_ladder_names_a_misfit_once(gw, tmp_path):
    (tmp_path / "product.gw").write_text(family("r1c1 * r1c2 % p == d", p=7))
    result = gw("ladder", "--world", "product.gw", "--seed", 0, "--set", "steps=0", *QUICK)
    assert result.stderr.count("left out: factorized_cyclic does not fit") == 1


def test_the_ladder_runs_what_fits_and_skips_what_is_done(gw, tmp_path):
    (tmp_path / "affine.gw").write_text(AFFINE)
    arguments = ["ladder", "--world", "affine.gw", "--set", "steps=1", "--set", "batch=4", *QUICK]
    first = gw(*arguments, "--seed", 4, "--json")
    rows = [json.loads(line) for line in first.stdout.splitlines()]
    assert [(row["initializer"], row["supervision"] == "final_query") for row in rows] == [
        ("oracle", False),
        ("untrained_hungarian", False),
        ("sinkhorn_annealed", False),
        ("sinkhorn_cyclic", False),
        ("factorized_free_b", False),
        ("generic_mlp", False),
        ("generic_mlp", True),
    ]
    assert {row["seed"] for row in rows} == {4}
    assert "left out: factorized_cyclic does not fit" in first.stderr
    second = gw(*arguments, "--seed", 4)
    assert "7 skipped" in second.stderr and "generic_mlp_final_query" in second.stdout
    assert "published" not in second.stdout.lower()
    assert "does not fit" in gw(*arguments, "--initializer", "indexed_cyclic", status=2).stderr


def test_a_named_row_runs_at_any_modulus_and_an_unknown_one_is_refused(gw):
    arguments = ["ladder", "--let", "p=3", "--seed", 0, "--set", "steps=0", *QUICK, "--initializer"]
    assert "factorized_cyclic_plain" in gw(*arguments, "factorized_cyclic_plain").stdout
    assert "did you mean `oracle`" in gw(*arguments, "orakle", status=2).stderr
