"""The papers' subsets and splits, by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subset:
    motions: tuple[str, ...] = ()  # only these
    other_than: tuple[str, ...] = ()  # all motions but these
    collections: tuple[str, ...] = ()  # only files under folders of these names, in any case
    share: tuple[float, float] = (0.0, 1.0)  # this stretch of the people, in a fixed shuffled order
    stride: int = 1


DFAUST_TEST = ("one_leg_jump", "chicken_wings")
SPRING_TEST_SHARE = 305 / 3048
# AMASS renamed its collections; each is here under both names.
AMASS_TRAIN = (
    *("CMU", "PosePrior", "MPI_Limits", "TotalCapture", "Eyes_Japan", "Eyes_Japan_Dataset", "KIT"),
    *("BMLrub", "BioMotionLab_NTroje", "BMLmovi", "EKUT", "TCDHands", "TCD_handMocap", "ACCAD"),
)
AMASS_VALIDATION = ("HumanEva", "HDM05", "MPI_HDM05", "SFU", "MoSh", "MPI_mosh")
AMASS_TEST = ("Transitions", "Transitions_mocap", "SSM", "SSM_synced")

SUBSETS = {
    "augmentation-dfaust": Subset(motions=("punching", "jumping_jacks")),
    "jade-dfaust-train": Subset(other_than=DFAUST_TEST),
    "jade-dfaust-test": Subset(motions=DFAUST_TEST),
    "jade-spring-train": Subset(share=(SPRING_TEST_SHARE, 1.0)),
    "jade-spring-test": Subset(share=(0.0, SPRING_TEST_SHARE)),
    "jade-amass-train": Subset(collections=AMASS_TRAIN, stride=10),
    "jade-amass-validation": Subset(collections=AMASS_VALIDATION, stride=10),
    "jade-amass-test": Subset(collections=AMASS_TEST, stride=10),
}
