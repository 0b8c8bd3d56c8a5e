#!/usr/bin/env bash
# A wrapper around rustc that adds libFuzzer's coverage counters and overflow checks to our own
# crates, and the counters alone to the audio demuxers. The rest runs at full speed.
counters=(-Cpasses=sancov-module
  -Cllvm-args=-sanitizer-coverage-{level=3,inline-8bit-counters,pc-table,trace-compares})
case ${CARGO_PKG_NAME:-} in
  yodomi-ops) exec "$@" ;;
  yodomi-*) exec "$@" "${counters[@]}" -Coverflow-checks ;;
  symphonia-format-* | symphonia-metadata) exec "$@" "${counters[@]}" ;;
  *) exec "$@" ;;
esac
