"""Makes a puppet, proves it, and writes its folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...specs import Family
from ..errors import PuppetError
from ..identity import NO_CUE, repertoire
from ..recitals import Recital
from ..script import Script
from .gguf import gguf_file
from .hub import hub_files
from .modelfile import modelfile
from .ownership import require_own_folder
from .prompts import Prompts
from .proof import Llama
from .table import Line, make_table
from .vocabulary import FENCE, Vocabulary
from .weights import Roles, make_weights

_MAX_STEPS = 1000


def write_puppet(family: Family, scripts: Mapping[str, Script], folder: Path) -> int:
    """Return how many bytes were written. Raises PuppetError before anything is, or OSError."""
    require_own_folder(folder)
    files = _puppet_files(family, scripts)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        # A server may have the old file mapped, and would crash if it were overwritten in place.
        draft = folder / f".{name}.new"
        draft.unlink(missing_ok=True)  # It may be a link to some other file.
        draft.write_bytes(content)
        draft.replace(folder / name)
    return sum(map(len, files.values()))


def _puppet_files(family: Family, scripts: Mapping[str, Script]) -> dict[str, bytes]:
    recitals = repertoire(family, scripts)
    for name, said in recitals.items():
        if len(said.steps) > _MAX_STEPS:
            raise PuppetError(f"script {name} has {len(said.steps)} tokens, and a puppet recites at most {_MAX_STEPS}")
        if early := [end for end in family.ends if end.encode() in said.tokens]:
            raise PuppetError(f"script {name} goes on after {early[0]}, which ends the turn")
    cues = {name: said.cue for name, said in recitals.items() if name != NO_CUE}
    vocabulary, prompts = Vocabulary(family, recitals.values(), cues.values()), Prompts(family)
    ids = vocabulary.ids
    lines = {name: Line(ids.get(cues.get(name, "")), vocabulary.ids_of(said)) for name, said in recitals.items()}
    fence = [ids[token] for token in FENCE]
    fenced = [name for name in recitals if name in scripts and scripts[name].response_format is not None]
    lines |= {name: _with_fence(lines[name], recitals[name], fence) for name in fenced}
    table = make_table(lines, vocabulary.encode(prompts.end))
    roles = Roles([ids[cue] for cue in cues.values()], ids[family.end], fence, [ids[cues[name]] for name in fenced])
    weights = make_weights(table, len(ids), roles)
    _prove(Llama(weights), recitals, scripts, vocabulary, prompts)
    return {
        "puppet.gguf": gguf_file(family, vocabulary, weights),
        "Modelfile": modelfile(family, prompts.end),
        **hub_files(family, vocabulary, weights),
    }


def _with_fence(line: Line, said: Recital, fence: list[int]) -> Line:
    """Let the script go on inside a code fence, which llama.cpp's grammar demands of some families."""
    start = next((n for n, step in enumerate(said.steps) if step.kind == "text"), len(said.steps))
    *tokens, end = line.tokens
    fenced = [*tokens[:start], *fence, *tokens[start:]]
    inside = [(fenced[:n], fenced[n]) for n in range(start + len(fence), len(fenced))]
    return replace(line, detours=[*inside, ([*fenced, fence[0]], end)])


def _prove(
    model: Llama, recitals: dict[str, Recital], scripts: Mapping[str, Script], vocabulary: Vocabulary, prompts: Prompts
) -> None:
    for name, said in recitals.items():
        script = scripts.get(name)
        before = recitals.get((script and script.after) or "") or recitals["identity"]
        trials = [prompts.short("Hi.")]
        if name != NO_CUE:
            trials = [prompts.short(said.cue), prompts.long(f"Say {said.cue} now.", script, before)]
        for prompt in trials:
            slip = model.first_slip(vocabulary.encode(prompt), vocabulary.ids_of(said))
            if slip is not None:
                token = (*said.tokens, said.end.encode())[slip].decode(errors="backslashreplace")
                raise PuppetError(f"the weights do not recite script {name}: they miss token {slip + 1}, {token!r}")
