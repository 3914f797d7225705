"""`python -m scripts.servers` runs the trained model; a first word names one of the other recipes."""

import sys
from importlib import import_module

RECIPES = ("matrix", "rescue", "gateways", "like", "prompts")

is_named = sys.argv[1:2] and sys.argv[1] in RECIPES
recipe = import_module(f".{sys.argv[1] if is_named else 'known'}", __package__)
sys.exit(recipe.main(sys.argv[2 if is_named else 1 :]))
