"""What each stage of a run depends on."""

from dataclasses import replace

from bodysmith.body.rig import Rig
from bodysmith.geometry.bodies import Bodies
from bodysmith.settings import Settings
from bodysmith.store.fingerprint import fingerprint
from bodysmith.study.arms import ARMS, SOURCES, Arm

# A step is at version 1 unless listed. Raise it when its algorithm changes: runs then redo all that depends on it.
VERSIONS: dict[str, int] = {}


class Plan(dict[str, str]):
    """Each stage's fingerprint, from the data's contents, the settings that it uses and its inputs'."""

    def add(self, step: str, *inputs: object, of: str = "") -> str:
        name = f"{step}-{of}" if of else step
        self[name] = fingerprint(name, VERSIONS.get(step, 1), inputs)
        return self[name]

    def add_pool(self, arm: Arm, settings: Settings, seed: int) -> None:
        """The stages that follow an arm's model."""
        pools = settings.pools
        sizes = getattr(pools, arm.pool), accepted_needed(arm.name, settings), pools.overdraw, pools.proposal_overdraw
        pool = self.add("pool", self[f"model-{arm.name}"], self["verifier"], sizes, seed, of=arm.name)
        self.add("score", pool, self["strain"], pools.scored, of=arm.name)


def plan_reference(training: Bodies | str, held_out: Bodies | str, rig: Rig | None, settings: Settings) -> Plan:
    """The stages that every run has: the real bodies, and what is measured against them.

    Bodies may be given as a fingerprint of them.
    """
    plan, data = Plan(), fingerprint(training)
    bodies = plan.add("bodies", data, plan.add("rig", data, rig or settings.verifier.supervision))
    verifier = plan.add("verifier", plan.add("space", bodies, settings.shape.components), settings.verifier)
    others = plan.add("strain", bodies), plan.add("held-out", held_out, bodies)
    plan.add("score", verifier, others, settings.pools.scored, of="real")
    return plan


def plan_stages(training: Bodies | str, held_out: Bodies | str, rig: Rig | None, settings: Settings, seed: int) -> Plan:
    """The main job's stages."""
    plan, shape = plan_reference(training, held_out, rig, settings), settings.shape
    modes = plan.add("modes", plan.add("distances", plan["bodies"], shape.mode_bodies), replace(shape, refined_pairs=0))
    plan.add("gap", plan["distances"], shape.refined_pairs)
    for arm in ARMS:
        network = (getattr(settings, arm.network), seed) if arm.network else ()
        source = (plan[f"pool-{arm.source}"], settings.pools.augmentation) if arm.source else ()
        plan.add("model", plan["space"], network, source, modes if arm.name == "dpca" else (), of=arm.name)
        plan.add_pool(arm, settings, seed)
    return plan


def accepted_needed(arm: str, settings: Settings) -> int:
    """How many accepted samples later stages take from an arm's pool."""
    return max(settings.pools.scored, settings.pools.augmentation if arm in SOURCES else 0)
