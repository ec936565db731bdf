import json

import jsonschema
import pytest

from tests.support.schema import ROOT, generated


def test_the_schemas_and_the_table_of_settings_are_those_of_the_code():
    stale = [path.name for path, content in generated().items() if path.read_text() != content]

    assert stale == [], "run `make schema`"


def test_the_schema_accepts_a_good_example_and_refuses_the_mistaken_one():
    schema = json.loads((ROOT / "schema/submission.json").read_text())
    good, mistaken = ((ROOT / "inbox/examples" / name).read_text() for name in ("1-one-fact.json", "4-a-mistake.json"))

    jsonschema.validate(json.loads(good), schema)
    with pytest.raises(jsonschema.ValidationError, match="'tag' was unexpected"):
        jsonschema.validate(json.loads(mistaken), schema)
