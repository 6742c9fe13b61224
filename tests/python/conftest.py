import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import senseflow

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "jobs/demo/posts.jsonl"
COMMAND = Path(sys.executable).with_name("senseflow")
TARGETS = ["jaguar", "mars", "python"]


def command(*arguments):
    """What the installed command prints."""
    return subprocess.run([COMMAND, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def senses_by(labels, keys):
    """Each label's sense, or 0, by its key and its target."""
    return dict(zip(zip(keys, labels["target"], strict=True), labels["sense"].fillna(0), strict=True))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def demo():
    return pd.read_json(DEMO, lines=True, dtype={"id": str})


@pytest.fixture
def posts(demo):
    return demo[["id", "created_at", "text"]].copy()


@pytest.fixture(scope="session")
def found(demo):
    return senseflow.run(demo[["id", "created_at", "text"]], targets=TARGETS)


@pytest.fixture(scope="session")
def command_out(tmp_path_factory):
    """The folder that the command line writes for the same posts."""
    out = tmp_path_factory.mktemp("command") / "out"
    command("run", DEMO, *(f"--target={target}" for target in TARGETS), "--out", out)
    return out


@pytest.fixture(scope="session")
def expected(command_out, demo):
    """The command line's senses, by the post's position and the target."""
    labels = pd.read_csv(command_out / "labels.csv", dtype={"id": str, "sense": "Int64"})
    return senses_by(labels, pd.Index(demo["id"]).get_indexer(labels["id"]))
