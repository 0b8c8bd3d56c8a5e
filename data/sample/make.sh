#!/usr/bin/env bash
# Makes trip.flac, which is synthetic speech, with flite and sox. No model trains on its voice.
set -euo pipefail
cd "$(dirname "$0")"
spoken=$(mktemp)
trap 'rm "$spoken"' EXIT
flite -voice rms -t "$(sed 's/wan-/wahn,/' trip.txt)" -o "$spoken"
sox -t wav "$spoken" -C 8 trip.flac
