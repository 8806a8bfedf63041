import pytest

from bodysmith.errors import InputError
from bodysmith.settings import resolve


def test_one_setting_changes_alone():
    quick, changed = resolve("quick"), resolve("quick", {"diffusion.steps": "1e3", "pools": {"gpca": 7}})
    assert (changed.diffusion.steps, changed.pools.gpca) == (1000, 7)
    assert (changed.diffusion.width, changed.vae) == (quick.diffusion.width, quick.vae)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"diffusion.step": 1}, "did you mean 'diffusion.steps'"),
        ({"diffusion.steps": 1.5}, "whole number"),
        ({"diffusion.steps": "inf"}, "whole number"),
        ({"pools.gpca": 0}, "at least 1"),
        ({"verifier.limit": "wide"}, "must be a number"),
    ],
)
def test_bad_settings_are_named(changes, cause):
    with pytest.raises(InputError, match=cause):
        resolve("default", changes)


def test_a_small_set_is_trained_on_for_no_more_than_the_papers_epochs():
    diffusion = resolve("default").diffusion
    assert (diffusion.for_rows(64).steps, diffusion.for_rows(4498).steps) == (250, diffusion.steps)
