"""The families' data, and its agreement with their templates and tokenizers."""

import pytest

from wirelint import specs
from wirelint.puppet import family_profile, load_scripts, recital
from wirelint.puppet.model.family import long_prompt
from wirelint.specs import families

SCRIPTS = load_scripts()
each_family = pytest.mark.parametrize("family", families().values(), ids=families())


def validate(document):
    return specs.validate(document, "families.schema.json", specs.ROOT)


@each_family
def test_a_family_fits_the_schema_and_has_a_token_for_each_of_its_ends(family):
    validate(specs.load(f"families/{family.name}.yaml"))
    assert {*family.ends, *family.visible_in_gguf} <= set(family.special)
    assert set(family.special).isdisjoint(family.markers)


@pytest.mark.parametrize(
    ("calls", "cause"),
    [({"paralel": False}, "paralel"), ({"arguments": "tagged"}, "parameter"), ({"call": "$name"}, "call")],
)
def test_the_schema_refuses_a_slip(calls, cause):
    document = specs.load("families/hermes.yaml")
    with pytest.raises(specs.DocumentError, match=cause):
        validate(document | {"calls": document["calls"] | calls})


@pytest.mark.parametrize("path", sorted((specs.ROOT / "scripts").glob("*.yaml")), ids=lambda path: path.name)
def test_the_built_in_scripts_fit_the_schema_of_a_users(path):
    specs.validate(specs.read_document(path), "scripts.schema.json", path)


@each_family
def test_the_template_writes_a_call_as_the_puppet_does(family):
    """llama.cpp and mlx-lm learn the format from the template, so the two must agree."""
    said = recital(family, SCRIPTS["call-list-of-objects"])
    written = b"".join(step.token for step in said.steps if step.kind == "call").decode()
    assert written in long_prompt(family_profile(family, SCRIPTS), "Again.", None, said)
