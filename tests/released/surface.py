"""Lists what users of wirelint can depend on, one fact a string, by asking whichever wirelint is installed.

After a release, record it with `python -m tests.released.surface > tests/released/surface.json`.
"""

import dataclasses
import enum
import inspect
import json
import re
import subprocess
import tempfile
from contextlib import contextmanager
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import Mock
from urllib.parse import urlsplit

import click
import httpx
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cli import COMMAND, serving, wirelint
from wirelint import validator
from wirelint.cli import main

ROOT = Path(__file__).parents[2]
FILES = Path(__file__).parent / "files"
CAPTURES = FILES / "captures.jsonl"


def commands():
    context = click.Context(main)
    for name in ["", *main.list_commands(context)]:
        yield name or "wirelint"
        for parameter in (main.get_command(context, name) if name else main).params:
            is_option = isinstance(parameter, click.Option)
            for flag in [*parameter.opts, *parameter.secondary_opts] if is_option else ["ARGUMENT"]:
                yield f"{name} {flag}".strip()
                yield from (f"{name} {flag}={choice}" for choice in getattr(parameter.type, "choices", ()))


def faults():
    return [fault["name"] for fault in json.loads(wirelint("faults", "--format=json").output)["faults"]]


def scenarios():
    return re.findall(r"^\s*([a-z][\w/-]+)  ", wirelint("test", "--list").stdout, re.M)


def library():
    for name in validator.__all__:
        yield from _described(name, getattr(validator, name))
    yield from _described("mock.replay", import_module("wirelint.proxy.replay.mock").replay)


def plugin():
    [entry] = entry_points(group="pytest11", name="wirelint")
    module, parser, config = entry.load(), Mock(), Mock()
    module.pytest_addoption(parser)
    module.pytest_configure(config)
    yield f"module {entry.value}"
    yield from (f"option {call.args[0]}" for call in parser.getgroup().addoption.call_args_list)
    yield from (f"ini {call.args[0]}" for call in parser.addini.call_args_list)
    for call in config.addinivalue_line.call_args_list:
        marker, _, arguments = call.args[1].partition("(")
        yield from (f"marker {marker}({name})" for name in re.findall(r"(\w+)=", arguments))
    node = Mock(stash={}, get_closest_marker=lambda _: None)
    node.config.getini = {"wirelint_fail_on": "error", "wirelint_ignore": []}.get
    yield from _described("fixture wirelint", type(inspect.unwrap(module.wirelint)(Mock(node=node))))


def action():
    document = yaml.safe_load((ROOT / "action.yml").read_text())
    return [f"{kind} {name}" for kind in ("inputs", "outputs") for name in document.get(kind, ())]


def reports():
    for command in (("check", CAPTURES), ("rules",), ("explain", "role-missing"), ("explain", "missing finish_reason")):
        yield from _keys(command[0], json.loads(wirelint(*command, "--format=json").stdout))
    with serving("replay", CAPTURES, "--at-once", until="") as server:
        result = wirelint("test", server.url, "--model=m", "--only=chat/natural-stop", "--format=json")
    yield from _keys("test", json.loads(result.stdout))


def proxy():
    """Relays one faulty stream, and gives the facts of the admin port, the log and the recording."""
    request, facts = validator.read_captures(CAPTURES.read_bytes())[0].request, []
    with tempfile.TemporaryDirectory() as folder, serving("replay", CAPTURES, "--at-once", until="") as upstream:
        record = Path(folder, "record.jsonl")
        flags = ("--mode=repair", "--log-format=json", "--admin-port=0", "--inspect", f"--record={record}")
        with _logging_proxy(f"--upstream={upstream.url}", *flags) as (process, listening):
            httpx.post(listening["url"] + request.path, json=request.body, trust_env=False, timeout=60)
            log = [listening]
            while log[-1]["event"] != "exchange":
                log.append(json.loads(process.stdout.readline()))
            with httpx.Client(base_url=f"http://{urlsplit(listening['admin_url']).netloc}", trust_env=False) as admin:
                facts += _admin_facts(admin)
            process.terminate()
            log += map(json.loads, process.stdout)
        facts += [key for line in log for key in _keys(f"log {line['event']}", line)]
        return [*facts, *_keys("recording", json.loads(record.read_text()))]


@contextmanager
def _logging_proxy(*flags):
    with subprocess.Popen([*COMMAND, "proxy", "--port=0", *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, json.loads(process.stdout.readline())
        finally:
            process.kill()


def _admin_facts(admin):
    parts = [f"/api/exchanges/1/{part}" for part in ("detail", "capture", "curl", "masked", "report")]
    for route in ("/", "/health", "/metrics", "/api/exchanges", *parts):
        yield f"route {route} {admin.get(route).status_code}"
    yield from _keys("health", admin.get("/health").json())
    for family in text_string_to_metric_families(admin.get("/metrics").text):
        for sample in family.samples if family.name.startswith("wirelint") else ():
            yield f"metric {sample.name} {family.type}"
            yield from (f"metric {sample.name}{{{label}}}" for label in sample.labels)


def _keys(path, value):
    if isinstance(value, list):
        for item in value:
            yield from _keys(f"{path}[]", item)
    elif isinstance(value, dict) and not path.endswith((".body", ".headers")):
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(f"{path}.{key}", item)


@cache
def _sections():
    """The words in the code of each section of the pages that describe the library and the plugin."""
    pages = ("library", "captures", "configuration", "replay", "gate")
    texts = (text for page in pages for text in (ROOT / f"docs/reference/{page}.md").read_text().split("\n## "))
    return [set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S)))) for text in texts]


def _described(name, value):
    """Only what the docs show is a promise: a member or an argument that a section names beside its owner."""
    owner = re.findall(r"\w+", name)[-1].lower()
    shown = set().union(*(words for words in _sections() if owner in map(str.lower, words)))
    for fact in _members(name, value):
        if " = " in fact or shown.issuperset(re.findall(r"\w+", fact.removeprefix(name).partition(" ")[0])):
            yield fact


def _members(name, value):
    yield name
    if not inspect.isclass(value):
        yield from _arguments(name, value)
        return
    if issubclass(value, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in value)
    elif not issubclass(value, Exception):
        yield from _arguments(name, value)
    own = [key for base in value.__mro__ if base.__module__.startswith("wirelint") for key in vars(base)]
    fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
    attributes = vars(value("chat")) if value is validator.Checker else ()
    for member in {key for key in (*own, *fields, *attributes) if not key.startswith("_")}:
        yield f"{name}.{member}"
        if inspect.isroutine(method := getattr(value, member, None)) and member not in fields:
            yield from _arguments(f"{name}.{member}", method)


def _arguments(name, function):
    if isinstance(function, cached_property):
        return
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    required = [one.name for one in parameters if one.default is one.empty]
    yield f"{name}() requires {', '.join(required) or 'nothing'}"
    for position, one in enumerate(parameters):
        yield f"{name}({one.name})"
        if one.kind is not one.KEYWORD_ONLY and (one.default is one.empty or position < 2):
            yield f"{name}({one.name}) at {position}"


SECTIONS = {
    "commands": commands,
    "rules": validator.rules,
    "faults": faults,
    "scenarios": scenarios,
    "library": library,
    "plugin": plugin,
    "action": action,
    "reports": reports,
    "proxy": proxy,
}

if __name__ == "__main__":
    print(json.dumps({name: sorted(set(facts())) for name, facts in SECTIONS.items()}, indent=1))
