#!/bin/sh
# Makes docs/report.png from the demo. Run from the repository's root; needs chromium and pngquant.
# Usage: scripts/report-picture.sh [BINARY]
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${1:-target/release/senseflow}" run --config jobs/demo.toml --out "$scratch/out"

# Chromium's sandbox does not start as root.
if [ "$(id -u)" = 0 ]; then set -- --no-sandbox; else set --; fi
chromium "$@" --headless --disable-background-networking --user-data-dir="$scratch/profile" --hide-scrollbars \
    --window-size=1360,1180 --screenshot="$scratch/report.png" "file://$scratch/out/report.html#target=jaguar"
pngquant --force --strip --output docs/report.png "$scratch/report.png"
