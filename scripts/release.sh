#!/usr/bin/env bash
# Builds this machine's wheel and binary into dist/, and tests the installed wheel.
# Usage: scripts/release.sh NAME, where NAME names the platform, such as aarch64-apple-darwin.
set -euo pipefail
cd "$(dirname "$0")/.."
platform=${1:?name the platform}

python3 -m venv --clear target/release-venv
tools=target/release-venv/bin
$tools/pip install -q maturin
rm -rf dist
$tools/maturin build --release --interpreter $tools/python --out dist
$tools/pip install -q "$(echo dist/*.whl)[test]"
$tools/pytest -q

cargo build --release --locked
tar -czf "dist/senseflow-$platform.tar.gz" README.md LICENSE-APACHE LICENSE-MIT src/text/tagger/NOTICE \
  -C target/release senseflow
