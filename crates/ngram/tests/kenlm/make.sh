#!/usr/bin/env bash
# Remakes the reference models from text.txt, which is invented. Needs KenLM's lmplz on the PATH.
# The text ends with a word that occurs once: lmplz takes the last n-grams in its sorting order
# into the discounts by their raw counts, not their adjusted ones, and for such a word they agree.
set -euo pipefail
cd "$(dirname "$0")"
lmplz --memory 50M --order 3 <text.txt >full.arpa
lmplz --memory 50M --order 4 --prune 0 0 1 <text.txt >pruned.arpa
