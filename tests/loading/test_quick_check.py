import random

from jsonschema import Draft202012Validator

from mockrun.loading.quick_check import accepts
from mockrun.loading.schemas import scenario_schema, step_schemas

ATOMS = ["", "a", "a b", "5s", "80x24", "${x}", "dead", "linux", 0, 1, -1, True, False, None]


def value_for(schema, chance, depth=3):
    """Mostly near to valid, so that every keyword gets to decide."""
    fields, roll = schema.get("properties", {}), chance.random()
    if roll < 0.3 and "examples" in schema:
        return chance.choice(schema["examples"])
    if roll < 0.75 and depth and "object" in schema.get("type", ()):
        names = chance.choices([*fields, "a", "a b"], k=chance.randrange(4))
        others = schema.get("additionalProperties") or {}
        return {name: value_for(fields.get(name, others), chance, depth - 1) for name in names}
    if roll < 0.85 and depth:
        return [value_for(schema.get("items", {}), chance, depth - 1) for _ in range(chance.randrange(3))]
    return chance.choice(ATOMS)


def test_it_agrees_with_jsonschema():
    chance = random.Random(0)
    keys = {
        name: schema for name, schema in scenario_schema()["properties"].items() if name not in ("steps", "cleanup")
    }
    for name, schema in {**keys, **step_schemas()}.items():
        validator, answers = Draft202012Validator(schema), set()
        for _ in range(300):
            value = value_for(schema, chance)
            answers.add(accepts(schema, value))
            assert accepts(schema, value) == validator.is_valid(value), (name, value)
        assert answers == {True, False}, name


def test_a_keyword_that_it_does_not_know_is_never_accepted():
    assert not accepts({"maxLength": 5}, "a")
