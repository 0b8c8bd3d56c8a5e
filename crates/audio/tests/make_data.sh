#!/bin/sh
# Encodes the chirp of formats.rs with ffmpeg, into data/.
set -eu
cd "$(dirname "$0")/data"

encode() {
    ffmpeg -v error -y -f lavfi -i 'aevalsrc=0.5*sin(2*PI*(200*t+400*t*t)):s=16000:d=1' \
        -fflags +bitexact -flags +bitexact "$@"
}

encode -sample_fmt s16 -frame_size 1024 -metadata_header_padding 0 chirp.flac
encode -b:a 32k chirp.mp3
encode -b:a 40k chirp.m4a
encode -c:a libvorbis chirp.ogg
encode -c:a libopus -application lowdelay -b:a 32k chirp.opus
encode -c:a libopus -application lowdelay -b:a 32k chirp.webm
