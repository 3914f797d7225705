"""How an event is mended, held back and delivered to the client."""

from .delivery import Delivery
from .outbox import Outbox
from .request_repairs import RequestRepairs

__all__ = ["Delivery", "Outbox", "RequestRepairs"]
