"""Each step gives what the command line gives, and either can go on from the other."""

import datetime
import json
import os
import pickle
import urllib.request
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from conftest import DEMO, ROOT, TARGETS, command, senses_by

import senseflow
from senseflow import UsageError

TWO_JAGUARS = ["A wild jaguar swam across the river", "nothing", "My Jaguar is an electric car"]


def contents(folder):
    """The files that do not tell how long the run took, or what its input was called."""
    files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    return files | {"summary.json": json.loads(files["summary.json"])["outputs"], "report.html": None}


def answered(found, demo):
    return found.questions.assign(sense=demo["sense"].where(demo["target"] == "jaguar")).query("target == 'jaguar'")


def test_a_saved_result_is_the_command_lines_folder(found, command_out, posts):
    found.save("saved")
    senseflow.run(posts, targets=TARGETS, out="written")
    senseflow.load(command_out).save("copied")
    assert contents("saved") == contents("written") == contents("copied") == contents(command_out)


@pytest.mark.parametrize("labels_format", ["csv", "jsonl", "parquet"])
def test_loaded_labels_are_those_of_the_run(labels_format):
    options = {"with_text": True, "scores": True, "carry": "sense", "labels_format": labels_format}
    pd.read_json(DEMO, lines=True).eval("text = text.str.replace('The', '=The')").to_parquet("posts.parquet")
    found = senseflow.run("posts.parquet", targets=TARGETS, out="out", **options)
    pd.testing.assert_frame_equal(senseflow.load("out").labels, found.labels)
    assert found.labels["text"].str.startswith("=The").any()


def test_results_of_the_first_release_load():
    loaded = senseflow.load(ROOT / "tests/format-1/out")
    assert len(loaded.labels) > 300 and len(loaded.senses) > 3 and loaded.label(TWO_JAGUARS)["sense"].nunique() == 2


def test_options_are_the_command_lines(posts):
    flags = ["--method=aggregative", "--no-pca", "--sigma=0.95", "--lemmas=false", "--stopwords=en,de"]
    command("run", DEMO, "--target=mars", *flags, "--since=2024-07-01", "--window=200d", "--out=command")
    options = {"no_pca": True, "sigma": 0.95, "lemmas": False, "stopwords": ["en", "de"], "top": None}
    options |= {"since": datetime.date(2024, 7, 1), "window": pd.Timedelta(days=200), "out": Path("python")}
    Path("job.toml").write_text("method = 'aggregative'\ntarget = 'jaguar'\ninput = 'other.csv'")
    with pytest.warns(senseflow.SenseflowWarning, match="older than the window"):
        found = senseflow.run(posts, {"mars"}, config="job.toml", **options)
    assert contents("python") == contents("command") and found.settings["method"] == "aggregative"
    assert "max_nodes\n    Keep only a target's" in senseflow.run.__doc__


def test_new_posts_are_labelled_with_the_options_of_label(found, posts):
    labels = found.label(TWO_JAGUARS, explain=True)
    assert list(labels.index) == [0, 2] and "river" in labels["because"][0]
    kept = found.label(TWO_JAGUARS, keep=f"jaguar={labels['sense'][2]}")
    assert list(kept["text"]) == TWO_JAGUARS[2:]
    renamed = posts.rename(columns={"text": "what"})
    assert len(senseflow.run(renamed, "jaguar", text_column="what").label(renamed[:3])) == 1


def test_posts_that_name_no_target_are_matched_by_their_text(demo):
    found = senseflow.run(demo, target_column="target")
    assert list(found.label(TWO_JAGUARS).index) == [0, 2]
    assert list(found.label({"text": TWO_JAGUARS, "target": [None, "mars", None]})["target"]) == ["mars"]


def test_answers_teach_as_they_do_in_questions_csv(found, demo, command_out):
    taught = found.teach(answered(found, demo))
    assert set(taught.label(TWO_JAGUARS)["name"]) == set(answered(found, demo)["sense"])
    assert "name" not in found.labels and set(taught.questions["id"]) != set(found.questions["id"])

    found.save("command")
    answered(found, demo).to_csv("command/questions.csv", index=False)
    command("run", DEMO, *(f"--target={target}" for target in TARGETS), "--out=command")
    taught.save("python")
    assert contents("python")["labels.csv"] == contents("command")["labels.csv"]
    assert "jaguar " not in Path("python/examples.csv").read_text().lower(), "a question's text is not kept"


def test_teaching_adds_up_and_later_answers_win(found, demo):
    first, row = answered(found, demo), answered(found, demo).index[0]
    own = [{"target": "jaguar", "text": "My Fender Jaguar needs new strings", "sense": "guitar"}]
    taught = found.teach(first).teach(own).teach(first[:1].assign(sense="other"))
    taught = taught.teach(names={"mars": {1: "one", "sweets": {"words": "chocolate"}}})
    names = taught.labels.query("target == 'jaguar'")["name"]
    assert names[row] == "other" and list(names[first.index[1:]]) == list(first["sense"][1:])
    assert list(taught.label([own[0]["text"], "chocolate on Mars"])["name"]) == ["guitar", "sweets"]

    taught.save("out")
    command("run", DEMO, *(f"--target={target}" for target in TARGETS), "--out=out")
    assert sorted(senseflow.load("out").labels["name"].dropna()) == sorted(taught.labels["name"].dropna())


def test_wrong_teaching_is_refused_and_changes_nothing(posts, demo):
    found = senseflow.run(posts, "jaguar", out="out")
    found = found.teach(answered(found, demo))
    before = contents("out")
    both = pd.DataFrame({"target": "jaguar", "id": [1003, 1003], "sense": ["car", "cat"]})
    with pytest.raises(UsageError, match="row 1 of `examples`.* row 0 of `examples`"):
        found.teach(both)
    with pytest.raises(UsageError, match="spell it in one way"):
        found.teach(both[:1].assign(sense="CAR"), names={"jaguar": {9: "x"}})
    with pytest.raises(UsageError, match="no column `sense`"):
        found.teach(both.drop(columns="sense"))
    with pytest.raises(UsageError, match="unknown field `word`"):
        found.teach(names={"jaguar": {"cat": {"word": "a"}}})
    assert contents("out") == before
    with pytest.warns(senseflow.SenseflowWarning, match="teaches nothing"):
        found.teach(found.questions)


def test_saving_loses_nothing_of_the_users(found, demo):
    taught = found.teach(answered(found, demo))
    for result in [found, taught, taught.teach(answered(taught, demo))]:
        result.save("out")
    with pytest.raises(UsageError, match="examples.csv has teaching.*overwrite=True"):
        found.save("out")
    found.save("out", overwrite=True)
    assert not os.path.exists("out/examples.csv")
    Path("labels.csv").write_text("mine")
    with pytest.raises(UsageError, match="would overwrite"):
        found.save(".")
    assert sorted(os.listdir()) == ["labels.csv", "out"]


def test_a_state_is_shared_with_the_command_line(posts):
    frame = posts.rename(columns={"text": "what"})
    senseflow.update(frame[:300], TARGETS, state="state", text_column="what")
    new = frame[300:].reset_index(drop=True)
    with pytest.warns(senseflow.SenseflowWarning, match="`remove` named 2 ids, and 2 posts were deleted"):
        found = senseflow.update(new, state="state", remove=[1003, "1001"])
    command("update", "--state=state", "--out=out")
    whole = senseflow.load("out").labels
    pd.testing.assert_frame_equal(found.table("labels"), whole)
    ours = whole[whole["id"].isin(new["id"])]
    assert senses_by(found.labels, new["id"][found.labels.index]) == senses_by(ours, ours["id"])
    assert set(found.table("changes").query("change == 'removed'")["id"]) == {"1001", "1003"}

    answer = {"target": ["jaguar"], "text": ["a jaguar"], "sense": ["cat"]}
    with pytest.raises(UsageError, match="give `out` a folder"):
        found.teach(answer)
    senseflow.update(state="state", out="out").teach(answer)
    assert "cat" in set(senseflow.update(state="state").senses["name"])


def test_batches_without_ids_get_their_own_labels(posts):
    texts = posts["text"].tolist()
    senseflow.update(texts[:200], TARGETS, state="state")
    with pytest.warns(senseflow.SenseflowWarning, match="share an id"):
        found = senseflow.update(texts[200:], state="state")
    pd.testing.assert_frame_equal(found.labels, found.label(texts[200:]))


def test_scores_are_the_command_lines_however_rows_are_paired(found, demo, command_out):
    wanted = json.loads(command("eval", "--gold", DEMO, "--labels", command_out / "labels.csv", "--json"))
    assert found.eval(DEMO).scores == found.eval(demo).scores == wanted
    by_id, in_polars = demo.set_index("id").rename_axis(None), pl.from_pandas(demo)
    for scored in [
        found.eval(demo[["target", "sense"]][::-1]),
        senseflow.eval(demo, found.labels),
        senseflow.eval(demo, senseflow.run(by_id, TARGETS).labels),
        senseflow.eval(demo, command_out / "labels.csv", compare=found),
        senseflow.run(demo["text"], TARGETS).eval(demo),
        senseflow.run(in_polars, TARGETS).eval(in_polars.drop("id")),
    ]:
        assert scored.scores["mean"]["ami"] == pytest.approx(wanted["mean"]["ami"])
    assert list(scored.targets["target"]) == TARGETS and "AMI" in repr(scored) and len(scored.senses) >= 6


def test_answers_in_a_review_come_back_on_the_frame(found):
    review = found.review("out")
    post = found.questions.query("target == 'jaguar'").iloc[0]
    edit = {"target": "jaguar", "action": "answer", "id": post["id"], "sense": {"name": "mine"}}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert b"jaguar" in opener.open(review.url).read()
    opener.open(review.url.replace("/?", "/edit?"), json.dumps(edit).encode()).close()
    assert review.result().labels.query("target == 'jaguar'")["name"][post.name] == "mine"
    assert not [name for name in os.listdir("out") if name.startswith(".senseflow-staging")]
    with pytest.raises(OSError):
        opener.open(review.url, timeout=2)
    assert "mine" in set(senseflow.review(DEMO, out="out").result().labels["name"])


def test_a_result_pickles(found):
    found.label(TWO_JAGUARS)
    copy = pickle.loads(pickle.dumps(found))
    pd.testing.assert_frame_equal(copy.labels, found.labels)
    pd.testing.assert_frame_equal(copy.label(TWO_JAGUARS), found.label(TWO_JAGUARS))
    with pytest.raises(UsageError, match="lack their posts"):
        copy.teach(names={"mars": {1: "planet"}})
