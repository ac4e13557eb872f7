"""Figures, and the offline page that shows the evidence for a result."""
