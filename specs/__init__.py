"""What wirelint knows, as data: JSON Schemas, the rule catalogue and its examples."""

import json
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parent

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load(name: str) -> Any:
    """Parse the JSON or YAML file at `name`, a path inside this package."""
    text = (ROOT / name).read_text(encoding="utf-8")
    return json.loads(text) if name.endswith(".json") else parse(text)


def parse(text: str) -> Any:
    return yaml.load(text, _Loader)
