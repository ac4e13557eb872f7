"""From windows to features."""
