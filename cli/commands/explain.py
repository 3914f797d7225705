"""`wirelint explain`."""

import re
import sys
import textwrap
from collections.abc import Iterator

import click

from ...specs import as_utf8
from ...validator import Rule, rules
from ...validator.findings import Clues, Safety, fix_for, plain, reactions, suggest
from ...validator.protocol import Json
from ..errors import CliError
from ..explain import Report, Suspect, suspects, wrong_and_right
from ..reports import as_json, client_lines, level_word

_MOST_LISTED = 8
_SERVER = "http://127.0.0.1:8000"
_NO_MATCH = f"""\
No match: nothing in that text points to a fault between a client and an LLM server. If there may be one:
  # Point your client at the proxy, repeat the request, and see which rule fires.
  wirelint proxy --upstream {_SERVER} --inspect
  # Or test the server alone.
  wirelint test {_SERVER}
  # Or check a reply that you have saved, or a log that holds one.
  wirelint check FILE"""
_UNSURE = "Not sure: the text does not name its cause. If it came from an LLM server, these rules may fit:"


@click.command("explain", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="RULE-OR-CLIENT-ERROR")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(words: tuple[str, ...], format_: str) -> None:
    """Explain a rule, or find the rules behind a client's error.

    Paste the error as it is, with any stack trace, as arguments or on standard input.

    \b
      wirelint explain finish-reason-missing
      wirelint explain Stream ended without finish_reason
      node agent.mjs 2>&1 | wirelint explain
    """
    text = _read(words)
    found = suspects(text)
    if not found and re.fullmatch(r"\w+([-_]\w+)+", text) and (hint := suggest(text.lower(), rules())):
        raise CliError(f"There is no rule {text!r}.{hint}")
    if format_ == "json":
        click.echo(as_json(rules=[_as_json(suspect, _fix(suspect, text)) for suspect in found]))
    elif found:
        lines = _rule_lines(rules()[found[0].rule], _fix(found[0], text))
        click.echo("\n".join([*([] if text in rules() else _list(found)), *lines]))
    if not found:
        raise CliError(_NO_MATCH)


def _read(words: tuple[str, ...]) -> str:
    is_piped = words == ("-",) or not (words or sys.stdin.isatty())
    text = (as_utf8(sys.stdin.buffer.read()).decode(errors="replace") if is_piped else " ".join(words)).strip()
    if not text:
        raise CliError("Give a rule's id or a client's error, as arguments or on standard input.")
    return text


def _list(found: list[Suspect]) -> Iterator[str]:
    listed = found[:_MOST_LISTED]
    width = max(len(suspect.rule) for suspect in listed)
    heading = "Likely rules, the likeliest first:" if found[1:] else "Likely rule:"
    yield heading if found[0].is_sure else _UNSURE
    for suspect in listed:
        yield f"  {click.style(suspect.rule.ljust(width), bold=True)}  {rules()[suspect.rule].summary}"
    if rest := found[_MOST_LISTED:]:
        yield f"  Less likely: {', '.join(suspect.rule for suspect in rest)}"
    if found[0].cause:
        yield f"From the error: {plain(found[0].cause)}."
    if found[0].clients:
        yield f"Matched what {', '.join(found[0].clients)} said: {found[0].words}"
    yield ""


def _fix(suspect: Suspect, text: str) -> str | None:
    return fix_for(suspect.rule, suspect.case, Clues(pasted=Report(text).line), place=suspect.place)


def _rule_lines(rule: Rule, fix: str | None) -> Iterator[str]:
    yield f"{click.style(rule.id, bold=True)} ({level_word(rule.level)}; {', '.join(rule.dialects) or 'all dialects'})"
    yield textwrap.fill(f"{rule.summary} {rule.why}", 110, initial_indent="  ", subsequent_indent="  ")
    sections = {"Fix": "\n".join(map(plain, (fix or "").split("\n")))}
    sections.update(zip(("Wrong", "Right"), wrong_and_right(rule) or (), strict=False))
    sections["Clients"] = "\n".join(client_lines(reactions(rule.id)))
    sections["Repair"] = _repair(rule)
    sections["Next"] = "\n".join(f"# {purpose}\n{line}" for line, purpose in _next_steps(rule).items())
    for title, text in sections.items():
        if text:
            yield f"\n{click.style(title, bold=True)}:\n{textwrap.indent(text, '  ')}"


def _repair(rule: Rule) -> str:
    if rule.repair is None and rule.family == "requests":
        return "None to the reply: this is about the request."
    if rule.repair is None:
        return "None." if rule.family == "checker" else "None: this has to be fixed in the server."
    when = {Safety.OPT_IN: f"With --repair {rule.id}", Safety.RESCUE: "In rescue mode"}
    return f"{when.get(rule.safety, 'In repair mode')}: {rule.repair}."


def _next_steps(rule: Rule) -> dict[str, str]:
    """Suggested command lines, each mapped to its purpose."""
    proxy = f"wirelint proxy --upstream {_SERVER}"
    if rule.family == "clients":
        return {"wirelint test-client -- COMMAND": "See whether your client has this fault."}
    if rule.family == "gateways":
        return {f"wirelint test {_SERVER} --upstream-port 9000": "See whether your gateway has this fault."}
    if rule.family == "gate":
        return {f"wirelint test {_SERVER} --select {rule.id}": "See whether your server has this fault."}
    steps = {f"{proxy} --inspect": "Point your client at the proxy, and see which rule fires on which event."}
    if rule.family == "requests" and "rescue mode" in rule.why.lower():
        steps[f"{proxy} --mode rescue"] = "Adapt the request, and send it again."
    elif rule.repair and rule.family != "checker":
        switch = f" --repair {rule.id}" if rule.safety is Safety.OPT_IN else ""
        mode = "rescue" if rule.safety is Safety.RESCUE else "repair"
        steps[f"{proxy} --mode {mode}{switch}"] = "Repair the replies until the server is fixed."
    return steps


def _as_json(suspect: Suspect, fix: str | None) -> Json:
    rule = rules()[suspect.rule]
    wrong, right = wrong_and_right(rule) or (None, None)
    return {
        **{key: getattr(rule, key) for key in ("id", "level", "summary", "why", "repair", "safety")},
        "matched": {"words": suspect.words, "clients": suspect.clients, "cause": suspect.cause or None},
        "sure": suspect.is_sure,
        "fix": fix,
        "wrong": wrong,
        "right": right,
        "clients": [reaction.to_json() for reaction in reactions(rule.id)],
        "next": list(_next_steps(rule)),
    }
