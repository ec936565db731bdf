import random
import tomllib

import pytest

from custodian.hosts.connect import json_text, settings, toml_text, yaml_text

JSON5 = """\ufeff// the top
{
  a: 1, // one
  'b': {"c": [1, 'two "2"', /* inside */ {d: null},], e: {}},
  "url": "http://x/y" // no comma after this
}
"""


def test_json_with_comments_and_bare_keys_is_read():
    assert json_text.parse(JSON5) == {"a": 1, "b": {"c": [1, 'two "2"', {"d": None}], "e": {}}, "url": "http://x/y"}


@pytest.mark.parametrize("text", ["{broken", "{a: 1 b: 2}", "[1]", "{a: 1} x", "{a: 'open}"])
def test_broken_json_is_refused(text):
    with pytest.raises(ValueError, match=r"JSON|too early"):
        json_text.parse(text)


@pytest.mark.parametrize("seed", range(30))
def test_any_change_to_json_with_comments_is_made_and_keeps_the_comments(seed):
    chance = random.Random(seed)
    text = JSON5.replace("\n", "\r\n") if seed % 2 else JSON5
    for _ in range(6):
        wanted = json_text.parse(text)
        keys = chance.choice([["a"], ["url"], ["new"], ["b", "e", "f"], ["b", "g"], ["h", "i"]])
        settings.put(wanted, keys, chance.choice([None, 7, {"x": ["é"]}]))
        chance.choice([settings.include, settings.exclude])(wanted, ["b", "c"], chance.choice(['two "2"', "three"]))
        text = json_text.rewritten(text, wanted)
        assert json_text.parse(text) == wanted
    assert all(comment in text for comment in ("// the top", "// one", "// no comma after this"))


@pytest.mark.parametrize("text", ["", '\ufeff# mine\r\nmodel = "o9"\r\n\r\n[a]\r\nb = 1\r\n', "[mcp_servers]\n"])
def test_a_toml_table_and_a_default_can_be_set_and_taken_out(text):
    edited = toml_text.with_default(toml_text.with_table(text, ("mcp_servers", "x"), {"args": ["a b"]}), "grace", 5)
    assert (
        tomllib.loads(edited.lstrip("\ufeff")).items() >= {"grace": 5, "mcp_servers": {"x": {"args": ["a b"]}}}.items()
    )
    assert toml_text.without_default(toml_text.with_table(edited, ("mcp_servers", "x"), None), "grace") == text


def test_the_owners_own_value_is_no_default_of_ours():
    assert toml_text.without_default(toml_text.with_default("grace = 1\n", "grace", 5), "grace") == "grace = 1\n"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "model: big\n",
        "memory:\n  a: 1\nb:\n  provider: x\n",
        "memory:\r\n  provider: ''\r\n",
        "memory:\n    provider: 'honcho'\n    user_char_limit: 400\n",
    ],
)
def test_the_provider_can_be_set_and_taken_out_of_any_block(text):
    assert yaml_text.memory_setting(yaml_text.with_provider(text), "provider") == "custodian"
    assert yaml_text.without_provider(yaml_text.with_provider(text)) == text


@pytest.mark.parametrize(
    ("text", "theirs"),
    [
        ("model: big\n", []),
        ("plugins:\n  enabled: []\n  disabled:\n  - old\n", []),
        ("plugins:\n  enabled: [one, 'two']  # mine\n", ["one", "two"]),
        ("plugins:\n  enabled:\n  - one\n  # mine\n  - two\n  disabled: [old]\nmodel: big\n", ["one", "two"]),
        ("plugins:\r\n    enabled:\r\n        - one\r\n", ["one"]),
        ("plugins:\n  disabled:\n    - old\n", []),
    ],
)
def test_a_name_can_be_put_in_any_yaml_list_and_taken_out(text, theirs):
    edited = yaml_text.with_item(text, "plugins", "enabled", "our-plugin")
    assert yaml_text.items(edited, "plugins", "enabled") == ["our-plugin", *theirs]
    assert yaml_text.without_item(edited, "plugins", "enabled", "our-plugin") == text


@pytest.mark.parametrize(
    ("text", "cause"), [("model: big\rmemory:\r  a: 1\r", "carriage return"), ("memory:\n\tprovider: x\n", "tab")]
)
def test_yaml_that_an_edit_would_spoil_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        yaml_text.with_provider(text)
