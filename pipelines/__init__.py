"""The jobs. Each command is a function of the same name here, imported when it is first used."""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bodysmith.pipelines.augment import augment
    from bodysmith.pipelines.distances import distances
    from bodysmith.pipelines.evaluate import evaluate
    from bodysmith.pipelines.generate import generate
    from bodysmith.pipelines.ingest import ingest
    from bodysmith.pipelines.jade_edit import jade_edit
    from bodysmith.pipelines.jade_evaluate import jade_evaluate
    from bodysmith.pipelines.jade_reconstruct import jade_reconstruct
    from bodysmith.pipelines.jade_train import jade_train
    from bodysmith.pipelines.measure import measure
    from bodysmith.pipelines.rate_make import rate_make
    from bodysmith.pipelines.rate_score import rate_score
    from bodysmith.pipelines.register import register
    from bodysmith.pipelines.screen import screen
    from bodysmith.pipelines.sweep import sweep

__all__ = [
    "augment",
    "distances",
    "evaluate",
    "generate",
    "ingest",
    "jade_edit",
    "jade_evaluate",
    "jade_reconstruct",
    "jade_train",
    "measure",
    "rate_make",
    "rate_score",
    "register",
    "screen",
    "sweep",
]


class _Jobs(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{name}"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing a job's file would bind the file here, and hide the function of the same name.
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)


sys.modules[__name__].__class__ = _Jobs
