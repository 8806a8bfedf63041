from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def faust():
    """The folder of real FAUST bodies, which cannot be shipped with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data" / "faust"
    if not folder.is_dir():
        pytest.skip("the FAUST scans are not beside this checkout")
    return folder
