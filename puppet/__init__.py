"""Puppets: small models whose weights are set so that they say what they are told, and read their prompt back.

A family's puppet works with the base install. One that is like a real model is in `like/`, and writing the weights of
either is in `model/`. Those two need the `puppet` extra.
"""

from .commands import SERVERS, start_commands, start_lines
from .errors import PuppetError
from .grid import Axis, Order, has_start_at, span_for, start_of
from .identity import (
    GREETING,
    IDENTITY_CUE,
    MANIFEST,
    NO_CUE,
    OWN_TEMPLATE,
    Identity,
    identity,
    parse_identity,
    repertoire,
)
from .pieces import shared_start
from .profile import FILLER, Profile, family_profile
from .recitals import Recital, Step, recital
from .script import Script, load_scripts, read_script, schema_of, scripts_as_yaml
from .template import THINKING, TemplateRefusal, template_message, template_result

__all__ = [
    "FILLER", "GREETING", "IDENTITY_CUE", "MANIFEST", "NO_CUE", "OWN_TEMPLATE", "SERVERS", "THINKING", "Axis",
    "Identity", "Order", "Profile", "PuppetError", "Recital", "Script", "Step", "TemplateRefusal", "family_profile",
    "has_start_at", "identity", "load_scripts", "parse_identity", "read_script", "recital", "repertoire", "schema_of",
    "scripts_as_yaml", "shared_start", "span_for", "start_commands", "start_lines", "start_of", "template_message",
    "template_result",
]  # fmt: skip
