"""Transformers built on the spectrum."""

from faultropy.features.base import WindowTransformer
from faultropy.features.specs import FeatureSpec


class BandSpectrum(WindowTransformer):
    """The logarithm of each frequency band's share of a window's power."""

    def __init__(self, bands: int = 64, *, workers: int = 1) -> None:
        self.bands = bands
        self.workers = workers

    def spec(self) -> FeatureSpec:
        """Return the features' kind and settings."""
        return FeatureSpec("spectrum", {"bands": self.bands})
