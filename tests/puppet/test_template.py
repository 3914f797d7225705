"""A template is rendered as transformers does it, in a process that is stopped if it runs on."""

import pytest
from transformers.utils.chat_template_utils import render_jinja_template

from wirelint.gate.prompts import renderings
from wirelint.gate.scenarios import conversation_of, hearings
from wirelint.puppet import PuppetError, family_profile, load_scripts
from wirelint.puppet.template import ChatTemplate
from wirelint.specs import families
from wirelint.validator.dialects import MAIN

ASK = [{"role": "user", "content": "Hi"}]
SCRIPTS = load_scripts()


@pytest.mark.parametrize("family", families())
def test_the_reference_is_what_transformers_renders(family):
    profile = family_profile(families()[family], SCRIPTS)
    conversation = conversation_of(hearings()["prompt-escapes"].conversations[0], MAIN)
    body = MAIN.write_conversation(conversation)
    function = body["messages"][1]["tool_calls"][0]["function"]
    function["arguments"] = hearings()["prompt-escapes"].conversations[0]["turns"][1]["calls"][0]["arguments"]
    [prompt], _ = render_jinja_template(
        [body["messages"]],
        tools=body["tools"],
        chat_template=profile.template.sources["default"],
        add_generation_prompt=True,
        **profile.template.tokens,
    )
    assert renderings(profile, conversation)[0] == prompt


def test_a_template_that_never_ends_is_stopped_and_the_next_one_runs():
    loop = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    with pytest.raises(PuppetError, match="more than 5 s"):
        ChatTemplate({"default": loop}).render(ASK)
    assert ChatTemplate({"default": "{{ messages[0].content }}!"}).render(ASK) == "Hi!"


def test_a_template_for_tools_is_taken_only_with_tools():
    template = ChatTemplate({"default": "plain", "tool_use": "{{ tools | length }}"})
    assert (template.render(ASK), template.render(ASK, [{}])) == ("plain", "1")
