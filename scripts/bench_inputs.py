"""The part of bench.py that times `senseflow run` on the same posts in each input format.

What a format adds to the time for slim JSON lines is set beside its yardstick: DuckDB extracting id and text
from the full records, or the standard tool decompressing the members on all cores. Needs gzip, bzip2, zstd
and xz, and about 4 KB of scratch space a post.
"""

import json
import os
import shutil
import subprocess
import tarfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
from timing import BINARY, header, once, row

CORES = len(os.sched_getaffinity(0))
MEMBERS = 16
PEER_ROUNDS = 5
PACKERS = {"gzip": "gz", "bzip2": "bz2", "zstd": "zst", "xz": "xz"}


@dataclass
class Case:
    name: str
    path: Path
    yardstick: str = ""
    measure: Callable[[], object] | None = None


def user(number: int) -> dict[str, Any]:
    """A profile with the fields, and about the size, of a real one."""
    image = f"https://pbs.example.invalid/profile_images/{number}/a1b2c3d4_normal.jpg"
    counts = ["followers", "friends", "listed", "favourites", "statuses"]
    flags = [
        "protected",
        "verified",
        "geo_enabled",
        "contributors_enabled",
        "is_translator",
        "default_profile",
    ]
    colours = ["background", "link", "sidebar_border", "sidebar_fill", "text"]
    images = [
        "background_image_url",
        "background_image_url_https",
        "image_url",
        "image_url_https",
        "banner_url",
    ]
    return {
        "id": number,
        "id_str": str(number),
        "name": f"Profile {number}",
        "screen_name": f"profile{number}",
        "location": "Somewhere, Earth",
        "description": 'Tea, trains and "long" walks \U0001f682. ' * 3,
        "created_at": "Mon May 01 09:00:00 +0000 2012",
        **{f"{name}_count": number % 9973 for name in counts},
        **dict.fromkeys(flags, False),
        **{f"profile_{name}_color": "C0DEED" for name in colours},
        **{f"profile_{name}": image for name in images},
        **dict.fromkeys(["url", "utc_offset", "time_zone", "following", "follow_request_sent", "notifications"]),
    }


def status(post: dict[str, Any], number: int) -> dict[str, Any]:
    """The post as Twitter's API v1.1 streamed it, without a retweeted or quoted status."""
    moment = datetime.fromisoformat(post.get("created_at") or "2020-01-01T00:00:00Z")
    link = {
        "url": "https://t.co/a1b2c3d4e5",
        "expanded_url": f"https://example.invalid/{number}",
        "indices": [9, 32],
    }
    replies = ["status_id", "status_id_str", "user_id", "user_id_str", "screen_name"]
    return {
        "created_at": moment.strftime("%a %b %d %H:%M:%S +0000 %Y"),
        "id": number,
        "id_str": str(post["id"]),
        "text": post["text"].replace("&", "&amp;"),
        "source": '<a href="https://example.invalid/download/phone" rel="nofollow">A client for phones</a>',
        "truncated": False,
        **{f"in_reply_to_{name}": None for name in replies},
        "user": user(number),
        **dict.fromkeys(["geo", "coordinates", "place", "contributors"]),
        **{f"{name}_count": 0 for name in ["quote", "reply", "retweet", "favorite"]},
        "entities": {"hashtags": [], "urls": [link], "user_mentions": [], "symbols": []},
        **dict.fromkeys(["is_quote_status", "favorited", "retweeted"], False),
        "filter_level": "low",
        "lang": "en",
        "timestamp_ms": f"{moment.timestamp():.0f}000",
    }


def write_full_records(posts: Path, path: Path) -> None:
    """A third of the posts are retweets, which carry a second status and so are twice the size."""
    with posts.open(encoding="utf-8") as lines, path.open("w", encoding="utf-8") as out:
        for number, line in enumerate(lines):
            record = status(json.loads(line), number)
            if number % 3 == 0:
                original = record | {"id_str": f"9{record['id_str']}"}
                record |= {"text": f"RT @profile: {record['text']}"[:140], "retweeted_status": original}
            out.write(json.dumps(record, separators=(",", ":")).replace("/", "\\/") + "\n")


def on_all_cores(command: list[str], files: list[Path]) -> None:
    def run(file: Path) -> None:
        subprocess.run([*command, file], check=True, stdout=subprocess.DEVNULL)

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(run, files))


def make_cases(posts: Path, folder: Path) -> list[Case]:
    full, csv = folder / "full.jsonl", folder / "posts.csv"
    parquet, snappy = folder / "plain.parquet", folder / "snappy.parquet"
    write_full_records(posts, full)
    table = duckdb.read_json(str(posts), columns={"id": "VARCHAR", "text": "VARCHAR", "created_at": "VARCHAR"})
    table.write_csv(str(csv))
    table.write_parquet(str(parquet), compression="uncompressed")
    table.write_parquet(str(snappy), compression="snappy")

    def extract() -> object:
        fields = duckdb.read_json(str(full), columns={"id_str": "VARCHAR", "text": "VARCHAR"})
        return fields.aggregate("max(id_str), max(text)").fetchall()

    cases = [Case("Slim JSON lines", posts), Case("Full v1.1 records", full, "DuckDB", extract)]
    cases += [Case("CSV", csv), Case("Parquet", parquet), Case("Parquet with Snappy", snappy)]
    lines = posts.read_bytes().splitlines(keepends=True)
    parts = [folder / f"{part:02}.jsonl" for part in range(MEMBERS)]
    for index, part in enumerate(parts):
        part.write_bytes(b"".join(lines[index * len(lines) // MEMBERS : (index + 1) * len(lines) // MEMBERS]))
    for tool, suffix in PACKERS.items():
        on_all_cores([tool, "-kq", *(["-1"] if tool == "xz" else [])], parts)
        members, archive = sorted(folder.glob(f"*.jsonl.{suffix}")), folder / f"{suffix}.tar"
        with tarfile.open(archive, "w") as tar:
            for member in members:
                tar.add(member, member.name)
        cases.append(Case(f"tar of .{suffix} members", archive, tool, partial(on_all_cores, [tool, "-dc"], members)))
    single = Path(shutil.copy(posts, folder / "single"))
    on_all_cores(["bzip2"], [single])
    packed = single.with_suffix(".bz2")
    return [*cases, Case("One .bz2 file", packed, "bzip2", partial(on_all_cores, ["bzip2", "-dc"], [packed]))]


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def formats(files: list[Path], targets: Path, folder: Path, rounds: int) -> None:
    """The best time counts. Each round runs every case once, so that a slow spell falls on all of them alike."""
    posts = folder / "slim.jsonl"
    posts.write_bytes(b"".join(file.read_bytes() for file in files))
    cases = make_cases(posts, folder)
    os.sync()
    ours: list[list[float]] = [[] for _ in cases]
    theirs: list[list[float]] = [[] for _ in cases]
    for _ in range(rounds):
        for case, times, peer in zip(cases, ours, theirs, strict=True):
            times.append(once(BINARY, "run", case.path, "--targets-file", targets, "--out", folder / "out").seconds)
            if case.measure and len(peer) < PEER_ROUNDS:
                peer.append(seconds_of(case.measure))
    header("Input", "MB", "`run`, s", "Added, s", "Yardstick", "Its time, s")
    for case, times, peer in zip(cases, ours, theirs, strict=True):
        seconds, size = min(times), case.path.stat().st_size / 1e6
        added, yardstick = seconds - min(ours[0]), f"{min(peer):.3f}" if peer else ""
        row(case.name, f"{size:,.0f}", f"{seconds:.3f}", f"{added:.3f}", case.yardstick, yardstick)
