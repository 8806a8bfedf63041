from bodysmith.report.terminal import print_run
from bodysmith.report.verdict import describe_arm, run_verdict
from bodysmith.study.repeats import over_seeds


def changed(run, **arms):
    """The run's metrics with only these arms, of which the first is best."""
    base = run.metrics["arms"]["dpca"] | {"failed_guards": []}
    figures = {name: over_seeds([base | seed for seed in seeds]) for name, seeds in arms.items()}
    seeds = list(range(len(next(iter(arms.values())))))
    return run.metrics | {
        "arms": figures,
        "best": next(iter(arms)),
        "controls": [*{"jitter"} & {*arms}],
        "seeds": seeds,
    }


def words(metrics):
    verdict = run_verdict(metrics)
    return " ".join([verdict.headline, *verdict.findings])


def test_a_higher_score_that_lost_is_explained(run):
    cheat = {"eauc": 0.9, "failed_guards": ["duplicate_rate"]}
    said = words(changed(run, dpca=[{"eauc": 0.5}], vae=[cheat], jitter=[{"eauc": 0.6}]))
    assert "vae scores 0.900, but repeats itself" in said and "jitter, a mere control" in said


def test_a_lead_within_the_seeds_noise_is_doubted(run):
    best = [{"eauc": 0.50}, {"eauc": 0.51}]
    assert "luck" in words(changed(run, dpca=best, vae=[{"eauc": 0.49}, {"eauc": 0.48}]))
    assert "luck" not in words(changed(run, dpca=best, vae=[{"eauc": 0.19}, {"eauc": 0.18}]))


def test_no_winner_is_named_when_all_fail_and_harm_is_admitted(run):
    bad = [{"failed_guards": ["edge_strain"], "marker_mm": 99.0}]
    said = words(changed(run, dpca=bad, vae=bad))
    assert said.startswith("No generator passed") and "Its samples harm" in said


def test_a_users_arms_are_described():
    assert "plug-in" in describe_arm("blend") and "accepted bodies of blend" in describe_arm("diffusion-blend")


def test_the_terminal_table_fits_100_columns(run, capsys):
    failing = {"failed_guards": ["acceptance", "edge_strain"], "acceptance": 0.15}
    seeds = [failing | {"eauc": 0.1}, failing | {"eauc": 0.2}]
    print_run(changed(run, **{"diffusion-articulated": seeds, "jitter": seeds}), "run")
    lines = capsys.readouterr().out.splitlines()
    assert max(map(len, lines)) <= 100 and any(line.startswith("jitter (control)") for line in lines)
    row = next(index for index, line in enumerate(lines) if line.startswith("diffusion-articulated "))
    assert "! 15.0%" in lines[row] and "0.150" in lines[row] and "±0.635" in lines[row + 1]
