"""The declarations agree with the code that they name, and are the only place that names an operation."""

import inspect
import re
from pathlib import Path

import pytest

import custodian
from custodian import operations as ops
from custodian.authority.rules import Check, Other
from custodian.domain.query import Hit, Query, Results
from custodian.domain.submission import Stamp, Submission
from custodian.operations import shapes
from custodian.operations.declaring import DECLARED, Returned
from custodian.recall.context import Context, Entries
from custodian.runtime.access import Call
from custodian.runtime.process import Runtime


@pytest.mark.parametrize("operation", DECLARED.values(), ids=DECLARED)
def test_each_operation_names_a_function_that_suits_its_callers(operation):
    first, *_ = inspect.signature(operation.implementation()).parameters.values()
    assert first.annotation is (Runtime if operation.callers == "owner" else Call)


def test_no_call_site_names_an_operation_by_string():
    paths = set(Path(custodian.__file__).parent.rglob("*.py")) - {Path(ops.__file__)}
    quoted = [(path.name, name) for path in paths for name in re.findall(r'"(\w+\.\w+)"', path.read_text())]
    assert [(file, name) for file, name in quoted if name in DECLARED] == []


@pytest.mark.parametrize(
    ("shape", "model"),
    [(shapes.ResultsJson, Results), (shapes.CheckJson, Check), (shapes.OtherJson, Other),
     (shapes.ContextJson, Context), (shapes.EntriesJson, Entries), (shapes.HitJson, Hit)],
)  # fmt: skip
def test_a_shape_promises_only_fields_that_its_model_has(shape, model):
    assert set(shape.__annotations__) <= set(model.model_fields)


def test_the_typed_keywords_are_all_the_fields_of_a_query_and_a_submission():
    assert {"text", *shapes.QueryFields.__annotations__} == set(Query.model_fields)
    assert {"text", *shapes.SubmissionFields.__annotations__} == {*Submission.model_fields, *Stamp.model_fields}


def test_a_result_comes_back_as_the_class_that_its_implementation_returned(memory):
    result = memory.submit("The ferry leaves at nine.")
    assert Returned(ops.show, memory.read("records.show", id=result.record_id)).value.decisions[0].outcome == "stored"
    assert Returned(ops.show, memory.read("records.show", id=result.decision_id)).value.outcome == "stored"
