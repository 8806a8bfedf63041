"""The stages that are fitted in closed form. Each writes its stage."""

from functools import partial

import numpy as np

from bodysmith.body.orientation import upright
from bodysmith.body.rig import Rig
from bodysmith.generators.generator import write_model
from bodysmith.generators.proposals import pcas_to_model
from bodysmith.geometry.bodies import Bodies
from bodysmith.metrics.strain import fit_strain
from bodysmith.registration.population import Each, frechet_template, refinement_gap
from bodysmith.shape.modes import Modes, find_modes
from bodysmith.shape.pca import Pca, fit_local_pca, fit_pca
from bodysmith.shape.template import align_bodies, find_template
from bodysmith.shape.tiles import Tiling, read_strips
from bodysmith.store.bodies import store_bodies
from bodysmith.store.records import read_record, write_record
from bodysmith.store.stage import Stage
from bodysmith.study.arms import Arm
from bodysmith.study.grid import on_grid, rig_to_grid
from bodysmith.study.run import Run
from bodysmith.verifier.hulls import fit_hulls
from bodysmith.verifier.verifier import fit_verifier


def write_rig(stage: Stage, run: Run, rig: Rig, training: Bodies) -> None:
    if run.settings.shape.grid:
        rig = rig_to_grid(stage, rig, training, run.settings)
    write_record(stage.folder / "rig.npz", rig)
    stage.finish()


def write_aligned(stage: Stage, run: Run, training: Bodies) -> None:
    """The training bodies, aligned to their template, which is stood upright on the floor."""
    training = on_grid(run, training)
    template = find_template(training)
    template = template @ upright(run.rig.joints(template)).T.astype(np.float32)
    template[:, 1] -= template[:, 1].min()
    (stage.folder / "template.npz").write_arrays({"template": template})
    store_bodies(stage, align_bodies(training, template))


def write_space(stage: Stage, run: Run) -> None:
    template = (run.stage("bodies").folder / "template.npz").read_arrays()["template"]
    pca = fit_pca(run.bodies, template, run.settings.shape.components)
    write_record(stage.folder / "pca.npz", pca)
    scores = np.concatenate([pca.project(block) for block in run.bodies.blocks()])
    (stage.folder / "scores.npz").write_arrays({"scores": scores})
    stage.finish()


def write_held_out(stage: Stage, run: Run, held_out: Bodies) -> None:
    store_bodies(stage, align_bodies(on_grid(run, held_out), run.space.template))


def write_strain(stage: Stage, run: Run) -> None:
    write_record(stage.folder / "strain.npz", fit_strain(run.bodies))
    stage.finish()


def write_verifier(stage: Stage, run: Run) -> None:
    settings, scores, hulls = run.settings.verifier, run.real.scores, None
    if settings.volumes == "hulls":
        central = np.linalg.norm(scores, axis=1).argmin(keepdims=True)
        hulls = fit_hulls(run.bodies.read(central)[0], run.rig.faces)
        write_record(stage.folder / "hulls.npz", hulls)
    verifier = fit_verifier(run.rig, run.bodies, run.space, scores, settings, hulls, (*run.plugin.features.values(),))
    write_record(stage.folder / "geometry.npz", verifier.geometry)
    write_record(stage.folder / "calibration.npz", verifier.calibration)
    stage.finish()


def mode_bodies(run: Run) -> Bodies:
    """The bodies among which modes are sought."""
    return run.bodies.spread(run.settings.shape.mode_bodies)


def write_gap(stage: Stage, run: Run, each: Each) -> None:
    """How far the fast distances lie above those that also search reparameterisations."""
    stage.finish(gap=refinement_gap(mode_bodies(run), run.settings.shape.refined_pairs, each=each))


def write_modes(stage: Stage, run: Run, each: Each) -> None:
    bodies, shape = mode_bodies(run), run.settings.shape
    modes = find_modes(partial(read_strips, run.stage("distances"), Tiling.of(bodies)), shape.modes)
    write_record(stage.folder / "modes.npz", modes)
    pcas = []
    for mode in range(len(modes.centres)):
        members = bodies.select(np.flatnonzero(modes.labels == mode))
        if shape.mode_rounds:
            members = frechet_template(members, shape.mode_rounds, each=each).bodies
        pcas.append(fit_local_pca(members, run.space.template, shape.components, shape.mode_variance))
        write_record(stage.shard(mode, ".npz"), pcas[-1])
    sizes = np.bincount(modes.labels[modes.labels >= 0]).tolist()
    stage.finish(sizes=sizes, dimensions=[pca.dimension for pca in pcas], outliers=modes.outliers)


def write_gpca(stage: Stage, run: Run, arm: Arm) -> None:
    write_model(stage, pcas_to_model([run.space], run.space))


def write_dpca(stage: Stage, run: Run, arm: Arm) -> None:
    found = run.stage("modes")
    count = len(read_record(found.folder / "modes.npz", Modes).centres)
    pcas = [read_record(found.shard(mode, ".npz"), Pca) for mode in range(count)]
    write_model(stage, pcas_to_model(pcas, run.space))
