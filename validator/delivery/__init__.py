"""How an event is mended, held back and delivered to the client."""

from .delivery import Delivery, Format, Stage
from .fix import Fix
from .outbox import Hold, Outbox

__all__ = ["Delivery", "Fix", "Format", "Hold", "Outbox", "Stage"]
