"""The options that say when an injected fault strikes."""

import click

INJECT_ONCE = click.option(
    "--inject-once", is_flag=True, help="Put each fault into one reply, so that a retry is valid."
)
INJECT_TURN = click.option(
    "--inject-turn", type=click.IntRange(1), metavar="N", help="Inject only on the model's Nth turn of a conversation."
)
