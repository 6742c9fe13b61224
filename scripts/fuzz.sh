#!/usr/bin/env bash
# Fuzzes parsers under libFuzzer, with overflow checks, and fails at a panic, a hang or a huge allocation.
#
#     scripts/fuzz.sh SECONDS [PARSER...]
#
# It needs a C++ compiler. What it learns stays in target/fuzz/PARSER, and a failing input beside that folder.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:?give the seconds for each parser}
shift
(($#)) || set -- json csv containers parquet xml time tokeniser

coverage=(level=4 inline-8bit-counters pc-table trace-compares)
host=$(rustc --print host-tuple)
RUSTFLAGS="-C overflow-checks -C passes=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
  cargo build --quiet --profile quick --target "$host" --features fuzz --example fuzz

# The readers' own string literals are the names and marks that random bytes would seldom spell.
mkdir -p target/fuzz
grep -rhoP '"[ !#-\[\]-~]{2,40}"' src/input src/text --include='*.rs' | sort -u >target/fuzz/words

seed() {
  local extension
  for extension; do cp tests/inputs/*."$extension" "$corpus"; done
}

for parser; do
  corpus=target/fuzz/$parser longest=16384
  mkdir -p "$corpus"
  case $parser in
    json)
      seed jsonl js
      grep -rhoP '(?<=r#")[{\[].*?(?="#)' tests/reading | split -l 1 - "$corpus/line-"
      ;;
    csv) seed csv txt ;;
    containers) seed tar zip gz bz2 zst ;;
    parquet) seed parquet ;;
    xml)
      echo '<corpus><lexelt item="a.n"><instance id="1"><context>b <head>a</head> &amp; <![CDATA[c]]></context></instance></lexelt></corpus>' >"$corpus/senseval"
      echo '<?xml version="1.0"?><a.n.test><a.n.1>b<TargetSentence>a</TargetSentence></a.n.1></a.n.test>' >"$corpus/semeval"
      ;;
    time)
      longest=64
      for time in 2022-11-28T15:16:00.5+05:30 'Mon Nov 28 15:16:00 +0000 2022' '11/28/22 3:16 PM' 44893.6; do
        printf %s "$time" >"$corpus/${#time}"
      done
      ;;
    tokeniser) seed txt && longest=1024 ;;
  esac
  echo "== $parser"
  "target/$host/quick/examples/fuzz" --parser="$parser" "$corpus" -dict=target/fuzz/words -max_len=$longest \
    -max_total_time="$seconds" -timeout=20 -rss_limit_mb=4096 -artifact_prefix="$corpus-" -verbosity=0 -print_final_stats=1
done
