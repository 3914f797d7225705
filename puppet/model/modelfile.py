"""A puppet's Modelfile, for Ollama."""

import json
from string import Template

from ..identity import OWN_TEMPLATE
from .blueprint import Blueprint


def modelfile(blueprint: Blueprint) -> bytes:
    # On a busy machine, threads that wait for each other make so small a model many times slower.
    lines = ["FROM ./puppet.gguf", "PARAMETER num_thread 1", "PARAMETER repeat_penalty 1"]
    launch = blueprint.ollama
    lines.append(f"RENDERER {launch.renderer}" if launch.renderer else f'TEMPLATE """{_template(blueprint)}"""')
    lines += [f"PARSER {launch.parser}"] if launch.parser else []
    return "".join(f"{line}\n" for line in lines).encode()


def _template(blueprint: Blueprint) -> str:
    """The Go template. Without a PARSER, Ollama learns the markers from how it writes .Thinking and .ToolCalls."""
    calls, reasoning = blueprint.profile.family.calls, blueprint.profile.family.reasoning
    halves = _plain(calls.call).split("$arguments")
    call = "{{ .Function.Arguments }}".join(
        Template(one).substitute(name="{{ .Function.Name }}", index=0, number=1) for one in halves
    )
    call = call.replace("{{{", "{ {{")  # Go would take the first two braces for its own.
    template = OWN_TEMPLATE + "{{ range .Tools }}\nTool: {{ json . }}{{ end }}{{ range .Messages }}\n{{ .Role }}: "
    if reasoning:
        template += (
            "{{ if .Thinking }}" + _plain(reasoning.open) + "{{ .Thinking }}" + _plain(reasoning.close) + "{{ end }}"
        )
    template += "{{ .Content }}{{ if .ToolCalls }}" + calls.open + "{{ range .ToolCalls }}" + call + "{{ end }}"
    return template + calls.close + "{{ end }}{{ end }}" + _plain(blueprint.profile.template.prompt_end())


def _plain(text: str) -> str:
    """Escape untrusted text, so that it can neither end the Modelfile's string nor begin a Go template action."""
    return text.replace("{{", "{{ " + json.dumps("{{") + " }}").replace('""', '"{{/**/}}"')
