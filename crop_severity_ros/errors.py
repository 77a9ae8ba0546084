"""The one error that users are meant to see."""


class InputError(ValueError):
    """A file, frame or setting cannot be used. The message names it, the cause, and what would be right."""
