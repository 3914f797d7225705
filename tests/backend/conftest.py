from functools import cache

import pytest

from .harness import serving
from .models import build_puppet, build_tiny_model


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory) -> str:
    return build_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def puppet(tmp_path_factory):
    """Gives the folder of a family's puppet."""
    return cache(lambda family: build_puppet(tmp_path_factory.mktemp("puppet"), family))


@pytest.fixture
async def client(tiny_model):
    async with serving(tiny_model) as client:
        yield client
