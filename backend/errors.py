"""What can go wrong: at start-up, and in one request."""


class StartupError(Exception):
    """The server cannot start. The message is one line for the user."""


class ApiError(Exception):
    """A refused or failed request. Each dialect writes it in a shape of its own."""

    def __init__(self, message: str, *, param: str | None = None, code: str | None = None, status: int = 400) -> None:
        super().__init__(message)
        self.param = param
        self.code = code
        self.status = status


def invalid(param: str, reason: str) -> ApiError:
    return ApiError(f"Invalid '{param}': {reason}.", param=param, code="invalid_value")


def unsupported(param: str, reason: str) -> ApiError:
    return ApiError(f"Unsupported parameter '{param}': {reason}.", param=param, code="unsupported_parameter")


def generation_failed(cause: Exception) -> ApiError:
    return ApiError(f"Generation failed: {one_line(cause)}", code="generation_failed", status=500)


def one_line(cause: Exception | str) -> str:
    """Shorten a library's message to one line without control characters, so that a terminal can show it."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(cause)).split())
    return text[:300].rstrip(".") or type(cause).__name__
