from collections.abc import Callable
from typing import NamedTuple


class Repeat(NamedTuple):
    """A dialect's word that another event like this one, with other text under `key`, only needs `take`.

    `take` may refuse a text by returning False, having changed nothing. If `counter` names a key, its value
    must rise by one in each event.
    """

    key: str
    take: Callable[[str], bool]
    counter: str | None = None
