"""Runs a test as a user would, and reads its report."""

import base64
import gzip
import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from .harness import command


@dataclass
class Report:
    html: Path
    json: Path
    status: int
    text: str

    @classmethod
    def of(cls, stem: Path, name: str, *arguments) -> "Report":
        html, saved = stem.with_suffix(".html"), stem.with_suffix(".json")
        outputs = ("--format=html", f"--output={html}", "--format=json", f"--output={saved}", "--format=text")
        result = command(name, *outputs, *arguments)
        return cls(html, saved, result.exit_code, result.stdout)

    def show(self, page) -> None:
        page.goto("about:blank")
        page.goto(self.html.as_uri())

    @property
    def everything(self) -> str:
        """All three formats, with the page's compressed parts unpacked."""
        html = self.html.read_text(encoding="utf-8")
        packed = (gzip.decompress(base64.b64decode(part)).decode() for part in re.findall(r'"(H4sI[^"]+)"', html))
        return "\n".join([html, *packed, self.json.read_text(encoding="utf-8"), self.text])


def card(page, rule, group="new", part=""):
    return page.locator(
        f".report > .{group} .cause:has(h4 > code:text-is('{rule}')):has(h4 > small:has-text('{part}'))"
    )


def rules_on_rerun(line: str) -> set[str]:
    """The rules that a report's command finds. It must fail."""
    program, name, *arguments = shlex.split(line)
    result = command(name, "--format=json", *arguments)
    assert (program, result.exit_code) == ("wirelint", 1), result.output
    return {finding["rule"] for scenario in json.loads(result.stdout)["scenarios"] for finding in scenario["findings"]}


def command_in(bug_report: str) -> str:
    return re.search("^wirelint test.*", bug_report, re.M)[0]
