import pytest

from .harness import serving
from .models import build_tiny_model


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory) -> str:
    return build_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
async def client(tiny_model):
    async with serving(tiny_model) as client:
        yield client
