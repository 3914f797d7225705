"""`wirelint puppet`: writes a model that recites scripts."""

import shlex
from pathlib import Path

import click

from ...puppet import load_scripts, recital, start_commands
from ...specs import DocumentError, families
from ..errors import CliError, failing_on

_INSTALL = 'run `pip install ".[puppet]"` in a clone of wirelint'


@click.command("puppet", epilog=f"Families: {', '.join(families())}.")
@click.argument("name", metavar="FAMILY", type=click.Choice(list(families())))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--scripts", "file", metavar="FILE", type=click.Path(path_type=Path), help="Add the scripts in this file."
)
def command(name: str, folder: Path, file: Path | None) -> None:
    """Write a tiny model that recites scripts in the format of FAMILY, to test a server's parsers with.

    DIR becomes a Hugging Face model folder that also holds puppet.gguf and a Modelfile. Start a server on it with one
    of the printed commands, and run `wirelint test` on that server. DIR must be new, empty or a puppet's.
    """
    try:
        from ...puppet.model import write_puppet
    except ImportError as error:
        raise CliError(f"writing a puppet needs the puppet extra ({error}): {_INSTALL}") from None
    family = families()[name]
    with failing_on(DocumentError), failing_on(OSError, f"cannot write {folder}"):
        scripts = load_scripts(file)
        size = write_puppet(family, scripts, folder)
    unsaid = [script.name for script in scripts.values() if recital(family, script) is None]
    click.echo(
        f"Wrote {folder} ({size / 1e6:.1f} MB). Its weights recite {len(scripts) - len(unsaid)} scripts as {name}."
    )
    if own := [script for script in unsaid if not scripts[script].is_built_in]:
        click.echo(f"Left out, because {name} cannot say them: {', '.join(own)}.")
    click.echo("\nStart a server on it:")
    for server, launch in family.servers.items():
        click.echo(
            f"\n  # {server} cannot run {name}. {launch.unsupported}" if launch.unsupported else f"\n  # {server}"
        )
        commands = [shlex.join(words) for words in start_commands(family, server, folder)]
        if commands:
            click.echo("  " + " &\n  sleep 2; ".join(commands))
    test = ["wirelint", "test", "http://127.0.0.1:8000", *(["--scripts", str(file)] if file else [])]
    click.echo(f"\nThen test it:\n\n  {shlex.join(test)}")
