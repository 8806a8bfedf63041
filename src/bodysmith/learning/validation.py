"""A model's loss on rows that it does not learn from, and its weights when that was lowest."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from bodysmith.arrays import Arrays


@dataclass
class Validation:
    loss: Callable[[], Tensor]
    every: int  # steps
    keeps_best: bool
    losses: list[float] = field(default_factory=list)
    best: list[Tensor] = field(default_factory=list)

    @torch.no_grad()
    def check(self, weights: list[Tensor]) -> None:
        torch.manual_seed(0)  # the same noise each time, so that losses differ by the weights alone
        self.losses.append(float(self.loss()))
        if self.keeps_best and self.losses[-1] <= min(self.losses):
            self.best = [weight.clone() for weight in weights]

    def state(self) -> Arrays:
        best = {f"best.{index}": weight.numpy(force=True) for index, weight in enumerate(self.best)}
        return {"validation": np.array(self.losses), **best}

    def restore(self, state: Arrays) -> None:
        self.losses[:] = state["validation"].tolist()
        self.best = [torch.tensor(array) for name, array in state.items() if name.startswith("best.")]
