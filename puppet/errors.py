"""The package's base exception."""

from ..specs import DocumentError
from ..validator.findings import plain


class PuppetError(DocumentError):
    """A script cannot be used, or the puppet cannot be made. The message names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(plain(message))  # It may quote untrusted files.
