"""The command that brings one finding back."""

import shlex

from ....gate import SKIPPED, Evidence, Outcome, Run, Target
from ....validator import Level
from ....validator.protocol import encode
from .cases import FOLDER


def rerun_of(run: Run, outcome: Outcome, item: Evidence, *, is_portable: bool = False) -> str:
    """A command that fails on this finding, with no baseline to excuse it.

    A portable one is for a reader who has made the puppet anew, and has started the server.
    """
    level, target = item.finding.level, run.target
    words = [*run.options, "--only", outcome.id]
    words += [f"--require={outcome.id}"] if item.finding.rule == SKIPPED else []
    words += [] if level is run.fail_on is Level.ERROR else ["--fail-on", level.value]
    if target is None:
        return shlex.join(["wirelint", "test-client", *words, "--", *(run.client_command or ["COMMAND"])])
    if is_portable:
        words += ["--puppet", FOLDER] if run.like else []
    else:
        words += map(target.redactor.hide_in_text, run.local_options)
    return shlex.join(["wirelint", "test", *_reaching(run, target), *words])


def _reaching(run: Run, target: Target) -> list[str]:
    words = [target.shown_url(run.url.removeprefix(target.address())), "--model", run.model]
    words += ["--upstream-port", str(run.upstream_port)] if run.upstream_port else []
    words += ["--api-key-env", target.key_variable] if target.key else []
    words += [word for name, value in target.shown_headers.items() for word in ("--header", f"{name}: {value}")]
    if target.extra_body:
        words += ["--extra-body", encode(target.redactor.hide_in_body(target.extra_body)).decode()]
    return words
