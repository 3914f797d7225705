"""The choices that depend on the machine. They are made before MLX is imported."""

import ctypes
import ctypes.util
import platform
import sys

APPLE_SILICON_MODEL = "mlx-community/Qwen3-1.7B-4bit"
CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def default_model() -> str:
    apple_silicon = sys.platform == "darwin" and platform.machine() == "arm64"
    return APPLE_SILICON_MODEL if apple_silicon else CPU_MODEL


def load_fast_blas() -> bool:
    """Load OpenBLAS ahead of the reference BLAS in MLX's Linux wheel. Return whether a fast BLAS is available.

    The first library loaded supplies the symbols, so this has no effect once MLX has been imported.
    """
    if sys.platform != "linux":
        return True
    library = ctypes.util.find_library("openblas")
    if library is None:
        return False
    try:
        ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    except OSError:
        return False
    return True
