"""Makes a puppet's files. This folder needs the `puppet` extra."""

from .folder import write_puppet

__all__ = ["write_puppet"]
