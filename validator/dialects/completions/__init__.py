"""Legacy Completions: Chat's envelope, finishes and usage around bare text."""

from .dialect import Completions

__all__ = ["Completions"]
