import gc
import os
import signal
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from wirelint.backend import load_fast_blas

# Idle BLAS threads spin, which beside other tests makes a small product many times dearer.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
load_fast_blas()  # Before any test imports MLX, as the command does.

# A shell starts a background job with SIGINT ignored, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Hypothesis draws on the literals of whichever modules are loaded, so the order of tests would change its examples.
providers.is_local_module_file = lambda path: False

settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("deep", settings.get_profile("quick"), derandomize=False, max_examples=1000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_collection():
    gc.set_threshold(20_000)


def pytest_collection_finish():
    """The collector would go through all the tests and imported modules again and again."""
    gc.freeze()


@pytest.fixture(scope="session")
def puppet(tmp_path_factory):
    """Gives the folder of a family's puppet. All workers share it, so a test must not change it."""
    from tests.backend.models import build_puppet

    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder_of(family: str) -> str:
        if not (folder := shared / f"puppet-of-{family}").exists():
            built = build_puppet(tmp_path_factory.mktemp("puppet"), family)
            with suppress(OSError):  # Another worker was quicker.
                os.rename(built, folder)
        return str(folder)

    return folder_of
