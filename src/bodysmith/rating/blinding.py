"""From chosen samples to nameless, shuffled items, and the key that undoes it."""

from collections.abc import Sequence

from bodysmith.arrays import Floats
from bodysmith.errors import InputError
from bodysmith.geometry.rigid import align
from bodysmith.rating.choosing import Choice, describe_shortfall
from bodysmith.rating.key import Item, Key, make_id
from bodysmith.store.fingerprint import fingerprint
from bodysmith.study.run import Run


def arm_seed(run: Run, seed: int, arm: str) -> int:
    """Not the seed itself: the report shows a seed's samples with their verdicts, and one noise makes twins."""
    return int(fingerprint("rating", run.stages, seed, arm), 16) >> 1


def blind(run: Run, choices: Sequence[Choice], wanted: int, seed: int) -> tuple[Key, dict[str, Floats]]:
    """The key, and each item's vertices (V, 3), all placed alike, in the order of their random ids."""
    notes = [describe_shortfall(choice, wanted) for choice in choices if choice.count < wanted]
    shown = [choice for choice in choices if choice.count]
    if not shown:
        raise InputError(f"{run.folder}: has nothing to rate. {'; '.join(notes)}")
    secret = fingerprint([(each.seed, each.accepted.ids, each.rejected.ids) for each in shown])
    items, bodies = [], {}
    for choice in shown:
        for accepted, drawn in ((True, choice.accepted[: choice.count]), (False, choice.rejected[: choice.count])):
            placed = align(choice.space.decode(drawn.codes), run.space.template)
            for sample, vertices in zip(drawn.ids.tolist(), placed, strict=True):
                items.append(Item(make_id(secret, choice.arm, sample), choice.arm, accepted, sample))
                bodies[items[-1].id] = vertices
    key = Key(make_id(secret), seed, run.synthetic, {each.arm: each.seed for each in shown}, notes, items)
    return key, {name: bodies[name] for name in sorted(bodies)}
