"""Reads the YAML files that users write for the gate."""

from pathlib import Path
from typing import Any

import jsonschema
import yaml

from .. import specs
from .errors import GateError


def read_document(path: Path, schema: str) -> Any:
    try:
        document = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise GateError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise GateError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    try:
        jsonschema.validate(document, specs.load(schema))
    except jsonschema.ValidationError as error:
        raise GateError(": ".join([str(path), *map(str, error.absolute_path), error.message])) from None
    return document
