"""Rolling-bearing diagnosis from vibration, on fast and exact entropy estimators."""

import lazy_loader

# The stub beside this file lists the public names, for type checkers and for this loader alike.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
