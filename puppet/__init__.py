"""Puppets: small models whose weights are set so that they recite scripts, in the format of a model family.

Everything here works with the base install. Writing the weights is in `model/`, which needs the `puppet` extra.
"""

from .commands import start_commands
from .errors import PuppetError
from .identity import IDENTITY_CUE, Identity, identity, parse_identity, repertoire
from .pieces import count_tokens
from .recitals import Recital, Step, recital
from .script import Script, load_scripts

__all__ = [
    "IDENTITY_CUE", "Identity", "PuppetError", "Recital", "Script", "Step", "count_tokens", "identity", "load_scripts",
    "parse_identity", "recital", "repertoire", "start_commands",
]  # fmt: skip
