"""The signatures and blocks of reasoning that a message's deltas carry, which a server may want back."""

from ...protocol import Json, as_text, objects_in
from .conversation import BLOCK_KEYS, SIGNATURE_KEYS


class Signatures:
    """Collects signatures and reasoning blocks from deltas. A block's text comes in pieces, then its signature."""

    def __init__(self) -> None:
        self._fields: Json = {}
        self._blocks: dict[str, list[tuple[Json, list[str]]]] = {}
        self._latest: list[str] = []

    def read(self, delta: Json) -> None:
        self._fields |= {key: delta[key] for key in SIGNATURE_KEYS if delta.get(key)}
        for name in BLOCK_KEYS:
            for piece in objects_in(delta.get(name)):
                blocks = self._blocks.setdefault(name, [])
                last = blocks[-1][0] if blocks else {}
                is_same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
                if _text_key(last) and is_same and not last.get("signature"):
                    last |= {key: value for key, value in piece.items() if value}
                else:
                    blocks.append((dict(piece), []))
                block, self._latest = blocks[-1]
                self.add_text(as_text(piece.get(_text_key(block))))

    def add_text(self, text: str) -> None:
        self._latest.append(text)

    def joined(self) -> Json:
        return self._fields | {
            name: [block | {key: "".join(texts)} if (key := _text_key(block)) else block for block, texts in blocks]
            for name, blocks in self._blocks.items()
        }


def _text_key(block: Json) -> str:
    return next((key for key in ("text", "thinking", "summary") if isinstance(block.get(key), str)), "")
