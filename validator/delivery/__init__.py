"""How an event is repaired, held back and delivered to the client."""

from .delivery import LOST_CALL, Delivery, Format, Stage
from .fix import Fix
from .outbox import Hold, Outbox

__all__ = ["LOST_CALL", "Delivery", "Fix", "Format", "Hold", "Outbox", "Stage"]
