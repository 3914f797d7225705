"""`wirelint puppet`: writes a tiny model whose output is scripted."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from textwrap import indent

import click

from ...puppet import SERVERS, Script, load_scripts, recital, start_lines
from ...specs import DocumentError, Family, families
from ...validator.findings import plain
from ..errors import CliError, failing_on

INSTALL = 'run `pip install ".[puppet]"` in a clone of wirelint'


@click.command("puppet", epilog=f"Families: {', '.join(families())}.")
@click.argument("names", metavar="[FAMILY]", nargs=-1, type=click.Choice(list(families())))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--like", metavar="MODEL", help="A Hugging Face id, a folder or a GGUF file. No weights are read.")
@click.option(
    "--scripts", "file", metavar="FILE", type=click.Path(path_type=Path), help="Add the scripts in this file."
)
def command(names: tuple[str, ...], folder: Path, like: str | None, file: Path | None) -> None:
    """Write a puppet: a tiny model for testing a server.

    It says what `wirelint test` asks it to, and can read its prompt back. With --like it has the tokenizer and chat
    template of MODEL, and learns its format from those. Name a FAMILY for a puppet in that family's format.

    DIR becomes a Hugging Face model folder that also holds puppet.gguf and a Modelfile. Start a server on it with one
    of the printed commands, and run `wirelint test` on that server. DIR must be new, empty or a puppet's.
    """
    if len(names) > 1 or not (names or like):
        raise click.UsageError("Give --like MODEL and DIR, or FAMILY and DIR.")
    family = families()[names[0]] if names else None
    with failing_on(DocumentError), failing_on(OSError, f"cannot write {folder}"):
        scripts = load_scripts(file)
        try:
            if like:
                family = _write_like(like, family, scripts, folder)
            elif family:
                _write_family(family, scripts, folder)
        except ImportError as error:
            raise CliError(f"writing a puppet needs the puppet extra ({error}): {INSTALL}") from None
    _print_commands(family, folder, is_like=bool(like))
    options = [*(["--puppet", str(folder)] if like else []), *(["--scripts", str(file)] if file else [])]
    click.echo(f"\nThen test it:\n\n  {shlex.join(['wirelint', 'test', 'http://127.0.0.1:8000', *options])}")


def _write_family(family: Family, scripts: Mapping[str, Script], folder: Path) -> None:
    from ...puppet.model import write_puppet

    size = write_puppet(family, scripts, folder)
    unsaid = [script for script in scripts.values() if recital(family, script) is None]
    count = len(scripts) - len(unsaid)
    click.echo(f"Wrote {folder} ({size / 1e6:.1f} MB). Its weights recite {count} scripts as {family.name}.")
    _print_unsaid(unsaid, family.name)


def _write_like(model: str, family: Family | None, scripts: Mapping[str, Script], folder: Path) -> Family | None:
    """Write a --like puppet. Return the family whose parsers read its format, if there is one."""
    from ...puppet.like import make_likeness, read_source
    from ...puppet.model import require_own_folder, write_like

    require_own_folder(folder)
    source = read_source(model)
    likeness = make_likeness(source, family)
    nearest = likeness.nearest_family
    size = write_like(source, likeness, nearest, folder)
    unsaid = [script for script in scripts.values() if likeness.recite(script) is None]
    origin = family.name if family else "that template"
    lines = [
        f"Wrote {folder} ({size / 1e6:.1f} MB), with the tokenizer and template of {source.name}.",
        f"It can say {len(scripts) - len(unsaid)} of {len(scripts)} scripts, in the format of {origin}.",
        *(f"Not kept: {note}." for note in source.notes),
        *(f"Not learnt: {gap}." for gap in likeness.gaps),
    ]
    if likeness.gaps:
        lines.append("If the model does write these, name its FAMILY before DIR, or give scripts of raw `tokens`.")
    click.echo("\n".join(map(plain, lines)))
    _print_unsaid(unsaid, "the model")
    return nearest


def _print_unsaid(unsaid: list[Script], speaker: str) -> None:
    if own := [script.name for script in unsaid if not script.is_built_in]:
        click.echo(f"Left out, because {speaker} cannot say them: {', '.join(own)}.")


def _print_commands(family: Family | None, folder: Path, *, is_like: bool) -> None:
    advice = f" The parsers' flags are those of {family.name}" if family else " Add the flags for the model's parsers"
    click.echo("\nStart a server on it." + f"{advice}:" if is_like else "\nStart a server on it:")
    for server in SERVERS:
        why_not = family and family.servers[server].unsupported
        if family and why_not and not is_like:
            click.echo(f"\n  # {server} cannot run {family.name}. {why_not}")
            continue
        click.echo(f"\n  # {server}" + (". Add the flags for the model's parsers, if it has any." if why_not else ""))
        click.echo(indent(start_lines(None if why_not else family, server, folder), "  "))
