"""Makes a puppet's files. This folder needs the `puppet` extra."""

from .folder import write_like, write_puppet
from .ownership import require_own_folder

__all__ = ["require_own_folder", "write_like", "write_puppet"]
