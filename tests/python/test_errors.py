"""Bad input gives the right result or a clear exception, in Python's terms."""

import os
import pickle

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import senseflow
from senseflow import JobError, SenseflowWarning, UsageError

TEXTS = ["a jaguar"]
NOT_UTF8 = pa.array([b"a jaguar", b"\xff"]).view(pa.string())


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        (TEXTS, {"targets": None}, UsageError, "no target: give `targets`, `targets_file`, `target_column` or `top`"),
        (TEXTS, {"method": "best"}, UsageError, "invalid value 'best' for `method`"),
        (TEXTS, {"senses": 99}, UsageError, "`senses`"),
        (TEXTS, {"scores": "yes"}, UsageError, "`scores`"),
        (TEXTS, {"text_column": True}, TypeError, "`text_column` takes a value"),
        (TEXTS, {"txt_column": "a"}, TypeError, "'txt_column'; did you mean 'text_column'"),
        (TEXTS, {"targets": ["a", None]}, TypeError, "`targets` cannot take None"),
        (TEXTS, {"processes": 2}, UsageError, "no `processes`"),
        (TEXTS, {"text_column": "body"}, UsageError, 'no column "body" for `text_column`; the columns are "text"'),
        (TEXTS, {"carry": "party"}, UsageError, 'no column "party"'),
        (
            pd.DataFrame({"a": [1], "b": [2]}),
            {},
            UsageError,
            "no column holds the text; give its name with `text_column`",
        ),
        (pd.DataFrame(), {}, UsageError, "no column holds the text"),
        (pd.Series(TEXTS * 2, ["a", "a"]), {}, UsageError, "index repeats 'a'.*reset_index"),
        (pd.Series(TEXTS * 2, [7, 7]), {}, UsageError, "index repeats 7"),
        (["a", ["a", "jaguar"]], {}, UsageError, 'the column "text": row 1 is a list'),
        (pl.DataFrame({"text": [["a", "jaguar"]]}), {}, UsageError, "row 0 is a list"),
        (NOT_UTF8, {}, UsageError, "row 1 is not valid UTF-8"),
        ([b"a", b"\xff"], {}, UsageError, "row 1 is not valid UTF-8"),
        ([None, ""], {}, JobError, "holds no posts"),
        (7, {}, TypeError, "cannot read a int"),
        (None, {}, UsageError, "no input"),
        ("missing.csv", {}, FileNotFoundError, "missing.csv"),
        (["missing.csv"], {}, FileNotFoundError, "missing.csv"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing(data, options, error, message):
    with pytest.raises(error, match=message) as caught:
        senseflow.run(data, **{"targets": "jaguar", "out": "out", **options})
    assert "--" not in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert os.listdir() == []
    assert len(senseflow.run(TEXTS, targets="jaguar").labels) == 1


def test_cells_that_are_missing_or_no_strings_keep_the_other_rows_in_place():
    cells = [None, "a jaguar", float("nan"), 747, pd.NA, b"my jaguar", pd.NaT, True, "", "jaguar\0"]
    for data in [cells, pd.Series(cells, dtype=object)]:
        found = senseflow.run(data, targets="jaguar")
        assert list(found.labels.index) == list(found.label(data).index) == [1, 5, 9]
        assert found.summary["input"]["skipped"] == 5


@pytest.mark.parametrize("data", [[], pd.DataFrame({"text": []}), pl.DataFrame({"text": []}), pa.table({"text": []})])
def test_no_rows_give_no_labels(data, found):
    with pytest.warns(SenseflowWarning, match="jaguar: It never occurs"):
        empty = senseflow.run(data, targets="jaguar")
    assert len(empty.labels) == len(empty.senses) == len(empty.questions) == len(found.label(data)) == 0
    assert len(empty.label(TEXTS)) == 1 and "jaguar" in empty._repr_html_()


def test_a_warning_names_the_row_and_the_callers_line():
    frame = pd.DataFrame({"text": TEXTS * 3, "date": ["2024-01-01", "2024-01-02", "soon"]})
    with pytest.warns(SenseflowWarning, match="row 2: .*`time_column`") as caught:
        senseflow.run(frame, targets="jaguar")
    assert [warning.filename for warning in caught] == [__file__]


def test_a_folder_without_a_whole_model_is_refused(found):
    with pytest.raises(FileNotFoundError, match="model.bin"):
        senseflow.load("out")
    found.save("out")
    os.truncate("out/model.bin", 100)
    with pytest.raises(JobError, match="damaged"):
        senseflow.load("out")
