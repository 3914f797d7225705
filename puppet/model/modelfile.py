"""A puppet's Modelfile, for Ollama."""

from string import Template

from ...specs import Family


def modelfile(family: Family, prompt_end: str) -> bytes:
    """Unless it is told a parser, Ollama learns the markers from how the template writes .Thinking and .ToolCalls."""
    calls, reasoning = family.calls, family.reasoning
    call = Template(calls.call).substitute(name="{{ .Function.Name }}", arguments="{{ .Function.Arguments }}", index=0)
    call = call.replace("{{{", "{ {{")  # Go would take the first two braces for its own.
    template = "{{ range .Tools }}Tool: {{ . }}\n{{ end }}{{ range .Messages }}\n{{ .Role }}: "
    if reasoning:
        template += "{{ if .Thinking }}" + reasoning.open + "{{ .Thinking }}" + reasoning.close + "{{ end }}"
    template += "{{ .Content }}{{ if .ToolCalls }}" + calls.open + "{{ range .ToolCalls }}" + call + "{{ end }}"
    template += calls.close + "{{ end }}{{ end }}" + prompt_end
    # On a busy machine, threads that wait for each other make so small a model many times slower.
    lines = ["FROM ./puppet.gguf", "PARAMETER num_thread 1", f'TEMPLATE """{template}"""']
    if parser := family.servers["ollama"].parser:
        lines.append(f"PARSER {parser}")
    return "".join(f"{line}\n" for line in lines).encode()
