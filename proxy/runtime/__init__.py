"""The running processes: servers, workers, the admin port and metrics."""

from .admin import serve_app
from .notices import notices_to
from .replay_server import replay_app
from .service import Service

__all__ = ["Service", "notices_to", "replay_app", "serve_app"]
