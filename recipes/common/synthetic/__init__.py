"""Speaks annotated transcripts, for corpora whose audio the user does not have."""
