"""What a notebook needs: display, plots, progress, threads and Ctrl-C. And the installed command."""

import _thread
import html.parser
import os
import subprocess
import sys
import threading

import nbclient
import nbformat
import pandas as pd
import pytest
from conftest import COMMAND, DEMO, ROOT, TARGETS, command

import senseflow


def test_the_notebook_runs_to_its_plot(monkeypatch):
    monkeypatch.setenv("PATH", f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}")
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=ROOT / "docs", timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert "image/png" in outputs[-1]["data"]
    assert not [output for output in outputs if "Warning" in output.get("text", "")]


def test_posts_stay_text_in_the_inline_report(posts):
    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    attack = '"></iframe><script>alert(1)</script>'
    found = senseflow.run(posts.assign(text=posts["text"] + attack), "jaguar", names={"jaguar": {1: attack}})
    parser.feed(found._repr_html_())
    assert {tag for tag, _ in tags} == {"iframe", "details", "summary", "table", "tr", "th", "td"}
    assert tags[0][1]["sandbox"] == "allow-scripts" and "alert(1)" in tags[0][1]["srcdoc"]


def test_a_plot_has_a_bar_for_each_sense_and_period(found, posts):
    counts = found.plot("Jaguar", share=False)
    assert sum(bar.get_height() for bar in counts.patches) == found.senses.query("target == 'jaguar'")["posts"].sum()
    shares = found.plot("jaguar", topics=True)
    assert sum(bar.get_height() for bar in shares.patches) == pytest.approx(len(shares.containers[0]))
    senseflow.run(posts, "jaguar", names={"jaguar": {1: "$\\ and $"}}).plot().figure.savefig("plot.png")
    with pytest.raises(senseflow.UsageError, match="no times"):
        senseflow.run(posts["text"], "jaguar").plot()


def test_ctrl_c_stops_a_job_that_other_threads_run_beside(posts, capsys):
    """The job reads a pipe that another Python thread writes, so it gets nowhere unless it releases the GIL."""
    os.mkfifo("pipe.jsonl")

    def write():
        try:
            with open("pipe.jsonl", "wb") as pipe:
                while "reading" not in capsys.readouterr().err:
                    pipe.write(DEMO.read_bytes())
                _thread.interrupt_main()
                while True:
                    pipe.write(DEMO.read_bytes())
        except BrokenPipeError:
            pass

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    with pytest.raises(KeyboardInterrupt):
        senseflow.update("pipe.jsonl", "mars", state="state", out="out", progress=True)
    writer.join(60)
    assert not writer.is_alive(), "the job reads on"
    assert senseflow.update(posts[:9], "jaguar", state="state").summary["posts"]["live"] == 9
    assert not os.path.exists("out")


def test_threads_can_share_a_result(found, posts):
    labels = []
    threads = [threading.Thread(target=lambda: labels.append(found.label(posts))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [frame.equals(found.labels) for frame in labels] == [True] * 4


def test_the_command_starts_a_cluster_and_gives_its_exit_status(command_out):
    command("run", DEMO, *(f"--target={target}" for target in TARGETS), "--processes=2", "--parts", "--out=out")
    whole, parts = (senseflow.load(out).labels.sort_values(["target", "id"]) for out in [command_out, "out"])
    pd.testing.assert_frame_equal(whole.reset_index(drop=True), parts.reset_index(drop=True))
    assert command("--version") == f"senseflow {senseflow.__version__}\n"
    assert subprocess.run([sys.executable, "-m", "senseflow", "run", DEMO, "--out=none"], check=False).returncode == 2
