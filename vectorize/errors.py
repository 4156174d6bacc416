"""The failures that c2c explains to its user. Anything else is a bug."""


class C2CError(Exception):
    """A failure whose message names its cause."""


class InputError(C2CError):
    """An image, sketch, checkpoint or data set can't be used."""


class OutputError(C2CError):
    """A result can't be written, or writing it would lose someone's work."""


class OptionError(C2CError, ValueError):
    """The call itself is wrong: a value out of range, or options that don't go together."""
