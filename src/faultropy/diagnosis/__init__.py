"""From recordings to verdicts."""
