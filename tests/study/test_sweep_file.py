import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from bodysmith.errors import InputError
from bodysmith.geometry.bodies import arrays_to_bodies
from bodysmith.report.sweep import sweep_csv, sweep_page
from bodysmith.settings import Settings
from bodysmith.store.location import Location
from bodysmith.study.run import Run
from bodysmith.study.sweep_file import read_sweep
from bodysmith.study.sweep_results import choose_trial, trial_rows
from bodysmith.study.sweep_trials import plan_trials, split_validation

HEAD = "job: jade\nminimise: [mpvpe_mm, swap_mm]\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **overrides):
        (tmp_path / "sweep.yaml").write_text(text)
        return read_sweep(tmp_path / "sweep.yaml", overrides, 0)

    return read


def labelled(people, takes):
    return arrays_to_bodies(np.zeros((len(people), 3, 3)), np.array([[0, 1, 2]]), people=people, takes=takes)


def planned(sweep, folder):
    bodies = labelled(["a", "b"], ["a", "b"])
    return plan_trials(sweep, Run(Location.of(folder), Settings(), 0, True, {}), bodies, bodies, None)


def test_the_ablation_is_the_ten_rows_of_table_3():
    sweep = read_sweep("jade-ablation", {}, 0)
    assert {sweep.settings(trial).autoencoder for trial in sweep.trials} == {"published"}
    rows = [sweep.settings(trial).published for trial in sweep.trials]
    assert [(row.features, row.conditioning, row.joint_weight > 0, row.swap_weight > 0) for row in rows] == [
        *((features, "concat", True, True) for features in (128, 16, 32, 64, 256, 512)),
        (128, "add", True, True),
        (128, "cross-attention", True, True),
        (128, "concat", False, True),
        (128, "concat", True, False),
    ]
    assert list(sweep.beside["paper_dfaust"]) == list(sweep.trials)


def test_a_search_is_seeded_and_stays_in_its_ranges():
    first, again, other = (read_sweep("tune_configs/jade-search.yaml", {}, seed) for seed in (0, 0, 1))
    assert first == again and first.trials != other.trials and len(first.rungs) == 3
    assert all(0.1 <= changes["cascade.smoothing"] <= 0.6 for changes in first.trials.values())


def test_more_samples_keep_the_first_trials_and_whole_numbers_stay_whole(read):
    few, many = (read(f"{HEAD}samples: {n}\nsearch: {{skinning.features: {{log: [8, 512]}}}}") for n in (3, 200))
    assert few.trials.items() <= many.trials.items()
    drawn = [changes["skinning.features"] for changes in many.trials.values()]
    assert {type(value) for value in drawn} == {int} and 45 < np.median(drawn) < 90


def test_trials_of_augment_differ_only_in_the_stages_that_their_settings_reach(tmp_path):
    first, second, *_ = (trial.rungs[0].run.stages for trial in planned(read_sweep("augment", {}, 0), tmp_path))
    changed = {name for name in first if first[name] != second[name]}
    assert "model-diffusion-dpca" in changed
    assert not changed & {"rig", "distances", "modes", "verifier", "model-diffusion", "score-vae"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 2", "not valid YAML"),
        ("", "the file must hold"),
        ("job: other", "job must be"),
        ("job: jade\nrows: {a: {}}", "minimise or maximise"),
        ("job: augment\nminimise: swap_mm", "cannot aim"),
        (HEAD, "needs rows"),
        (HEAD + "serach: {}", "no use for 'serach'"),
        (HEAD + "rows: [a]", "rows must hold"),
        (HEAD + "rows: {a: {skinning.feature: 3}}", "did you mean 'skinning.features'"),
        (HEAD + "search: {skinning.features: [64, 0]}", "whole number"),
        (HEAD + "search: {skinning.features: {log: [8, 64]}}", "without samples"),
        (HEAD + "samples: 2\nsearch: {cascade.smoothing: {log: [0, 1]}}", "no log range"),
        (HEAD + "samples: many\nrows: {a: {}}", "samples must be"),
        (HEAD + "gpus: 2\nrows: {a: {}}", "gpus must be"),
        (HEAD + "search: {cascade.steps: [5, 6]}\nrungs: [{cascade.steps: 2}]", "cannot fix"),
    ],
)
def test_a_bad_file_is_refused_by_name(read, text, cause):
    with pytest.raises(InputError, match=f"sweep.yaml: .*{cause}"):
        read(text)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(InputError, match="augment, jade-ablation, jade-search"):
        read_sweep("ablations", {}, 0)


def test_validation_takes_whole_people_or_else_whole_takes():
    people = np.repeat([f"p{number}" for number in range(10)], 4)
    takes = [f"{person}/{row % 2}" for row, person in enumerate(people)]
    training, validation = split_validation(labelled(people, takes), ())
    assert len(validation) == 8 and not set(training.people) & set(validation.people)
    training, validation = split_validation(labelled(people[:4], takes[:4]), ())
    assert len(validation) == 2 and not set(training.takes) & set(validation.takes)
    with pytest.raises(InputError, match="--validate 'nobody'"):
        split_validation(labelled(people, takes), "nobody")
    with pytest.raises(InputError, match="only take"):
        split_validation(labelled(people[:1], takes[:1]), ())


def test_the_best_trial_went_furthest_and_names_stay_text(read, tmp_path):
    names = ["early", "=1+1", "<b>", "broken"]
    rows = "".join(f"\n  '{name}': {{skinning.features: {8 + at}}}" for at, name in enumerate(names))
    sweep = read(f"{HEAD}rungs: [{{skinning.bodies: 9}}]\nrows:{rows}")
    trials = planned(sweep, tmp_path / "work")
    for trial, errors in zip(trials, [[1.0], [5.0, 4.0], [5.0, 3.0], []], strict=True):
        for rung, error in zip(trial.rungs, errors, strict=False):
            rung.result.finish(figures={"mpvpe_mm": error, "swap_mm": None}, cpu_seconds=2)
        if errors:
            trial.ended.finish()
    found = trial_rows(sweep, trials, {"broken": "<i>"})
    assert [row["status"] for row in found] == ["stopped early", "finished", "finished", "failed"]
    assert (choose_trial(sweep, found), choose_trial(replace(sweep, sign=-1), found)) == ("<b>", "=1+1")

    results = {"trials": found, "best": "<b>", "rungs": 2, "synthetic": True, "training": 2, "validation": 2}
    table = list(csv.DictReader(io.StringIO(sweep_csv(results))))
    assert [(row["trial"], row["mpvpe_mm"], row["best"]) for row in table[1:]] == [
        ("'=1+1", "4", "false"),
        ("<b>", "3", "true"),
        ("broken", "", "false"),
    ]
    page = sweep_page(results | {"command": "jade train", "aim": "", "fixed": {}})
    assert "&lt;b&gt;" in page and "<b>" not in page and "<i>" not in page
