"""How this package refuses."""

from ..specs import DocumentError


class PuppetError(DocumentError):
    """A script cannot be used, or the puppet cannot be made. The message names the cause."""
