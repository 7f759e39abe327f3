import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The evaluation data, which may not be redistributed. FRAMESCOUT_TEST_DATA makes it required."""
    if required := os.environ.get("FRAMESCOUT_TEST_DATA"):
        assert Path(required).is_dir(), f"FRAMESCOUT_TEST_DATA names no folder: {required}"
        return Path(required).resolve()
    pytest.skip("set FRAMESCOUT_TEST_DATA to the folder of evaluation data")


@pytest.fixture(scope="session")
def program():
    """Finds a program that users need not have. FRAMESCOUT_TEST_DATA makes these required too."""

    def find(name):
        if not (path := shutil.which(name)) and not os.environ.get("FRAMESCOUT_TEST_DATA"):
            pytest.skip(f"needs the {name} program")
        assert path, f"install the {name} program"
        return path

    return find
