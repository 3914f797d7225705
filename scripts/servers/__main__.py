"""`python -m scripts.servers` runs the trained model; a first word names one of the other recipes."""

import signal
import sys
from importlib import import_module

from .install import InstallError

RECIPES = ("run", "matrix", "recall", "rescue", "gateways", "like", "prompts", "fixes", "translation")

is_named = sys.argv[1:2] and sys.argv[1] in RECIPES
recipe = import_module(f".{sys.argv[1] if is_named else 'known'}", __package__)
signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped too.
try:
    sys.exit(recipe.main(sys.argv[2 if is_named else 1 :]))
except InstallError as error:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(2)
