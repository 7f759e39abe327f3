import os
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
