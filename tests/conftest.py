import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data. Reference answers stand beside it, in `../reference`."""
    folder = os.environ.get("VINELANG_DATA")
    if not folder:
        pytest.skip("VINELANG_DATA is not set")
    return Path(folder)
