"""Makes a puppet's files. This folder needs the `puppet` extra."""

from .folder import write_like, write_puppet
from .like import nearest_family
from .ownership import require_own_folder

__all__ = ["nearest_family", "require_own_folder", "write_like", "write_puppet"]
