"""The blueprint of a puppet that is like a real model. Its weights hold no script."""

from ...specs import Family, Launch, load
from ..identity import GREETING
from ..like import Likeness, Source
from .blueprint import Blueprint
from .proof import prove, prove_readback
from .weights import make_weights


def like_blueprint(source: Source, likeness: Likeness, nearest: Family | None) -> Blueprint:
    """Build and verify a --like puppet's weights. What it cannot reproduce is added to `source.notes`."""
    grid, encode, template = likeness.grid, likeness.tokenizer.encode, likeness.template
    ends = list(dict.fromkeys([*(grid.ids[end.encode()] for end in likeness.family.ends), *source.ends]))
    said = [grid.ids[token] for token in likeness.pen.split(GREETING.parts[0].text)]
    greeting = list(dict.fromkeys([*grid.opening, *said, ends[0]]))
    weights = make_weights(grid, greeting)

    reply = [grid.tokens[n] for n in (*greeting[:-1], *said[::-1], ends[0])]
    order = grid.tokens[grid.words[0]].decode()
    tail = encode(template.render([{"role": "user", "content": f"Hi{order}"}]))[::-1].index(grid.words[0])
    dictated = template.render([{"role": "user", "content": f"Hi{grid.dictate(reply, tail)}"}])
    prove(weights, grid, encode(dictated), reply, "take dictation")
    prove_readback(weights, likeness, encode)

    known = load("architectures.yaml")
    model_type = next((kept for kept, types in known["kept_as"].items() if source.model_type in types), None)
    if source.model_type and not model_type:
        source.notes.append(f"its architecture, {source.model_type}: a server that picks a parser by that sees a llama")
    ollama = Launch(**known["ollama"][source.model_type]) if source.model_type in known["ollama"] else None
    ollama = ollama or (nearest.servers["ollama"] if nearest else Launch())
    tokenizer, metadata = likeness.tokenizer.text.encode(), source.metadata
    return Blueprint(
        f"like {source.name}",
        likeness,
        weights,
        tokenizer,
        metadata,
        source.settings,
        ends,
        ollama,
        model_type or "llama",
    )
