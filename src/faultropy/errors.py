"""What the library raises and warns of."""


class InputError(ValueError):
    """A file, signal or setting cannot be used. The message names the cause."""


class UndefinedEntropyWarning(RuntimeWarning):
    """An entropy is infinite or NaN because no templates matched."""
