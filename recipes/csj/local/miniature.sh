#!/usr/bin/env bash
# Runs every stage of the recipe on a miniature corpus of invented lectures in synthetic speech.
# It needs yodomi on the PATH, libhtsengine1 and recipes/common/requirements-ja.txt.
# With --slurm it then checks that a cluster gives the same; see ../../common/with_slurm.sh.
set -euo pipefail

recipe=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

PYTHONPATH=$recipe/../common "${PYTHON:-python3}" "$recipe/local/make_miniature.py" corpus dictionary
"$recipe/run.sh" --csj corpus --dictionary dictionary --config "$recipe/conf/miniature.toml"

# Fillers are easy enough for even these models.
yodomi score data/lectures/test exp/fused/test.jsonl --to json | "${PYTHON:-python3}" -c '
import json, sys
f1 = json.load(sys.stdin)["hypotheses"][0]["scores"]["filler"]["token"]["f1"]
sys.exit(f"the fused model has a filler F1 of only {f1}" if f1 < 0.6 else None)'

[[ ${1-} != --slurm ]] || "$recipe/../common/with_slurm.sh" "$recipe/local/on_slurm.sh"
