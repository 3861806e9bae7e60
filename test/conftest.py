from pathlib import Path

import pytest

from lime3d_ros.threads import cap_threads

cap_threads()

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def model():
    from lime3d_ros import load_model

    return load_model()
