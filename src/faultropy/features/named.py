"""The features that go by name, and the changing of their settings."""

from collections.abc import Mapping
from typing import Any

from faultropy._arguments import one_of
from faultropy.entropy.kernels import ESTIMATORS
from faultropy.features.specs import FeatureSpec

# The first steps of the named pipelines, as data that needs no scikit-learn.
PIPELINE_FEATURES = {
    "default": FeatureSpec("signature", {"bands": 32, "frame": 128, "levels": 3}),
    "mpe-lda-hmdsof": FeatureSpec(
        "multiscale", {"estimator": "permutation", "scales": 32, "m": 6, "normalize": True}
    ),
    "hfe-ls-isvmbt": FeatureSpec("hierarchical", {"estimator": "fuzzy", "levels": 3, "m": 2, "r": 0.15}),
}
_NAMED = {
    **PIPELINE_FEATURES,
    "mpe": PIPELINE_FEATURES["mpe-lda-hmdsof"],
    "hfe": PIPELINE_FEATURES["hfe-ls-isvmbt"],
    "spectrum": FeatureSpec("spectrum", {"bands": 64}),
    **{name: FeatureSpec("multiscale", {"estimator": name, "scales": 1}) for name in ESTIMATORS},
}


def resolve_features(features: Any, settings: Mapping[str, Any]) -> FeatureSpec:
    """Return the spec of a name, a transformer or a spec, with `settings` in place of its own."""
    if isinstance(features, FeatureSpec):
        spec = features
    else:
        spec = features.spec() if hasattr(features, "spec") else _NAMED[one_of("features", features, _NAMED)]
    options = {**spec.options, **settings}
    if spec.kind == "multiscale" and (options.get("scheme") == "hierarchical" or "levels" in options):
        if "scales" not in settings:
            del options["scales"]
        spec, options = FeatureSpec("hierarchical", {}), {"levels": 3, **options}
    if spec.kind == "hierarchical" and options.get("scheme") == "hierarchical":
        del options["scheme"]
    return FeatureSpec(spec.kind, options)
