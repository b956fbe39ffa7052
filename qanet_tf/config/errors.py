"""The error that users can fix by themselves."""


class UserError(ValueError):
    """Bad input or a bad setting. The message is one line that names the place, the cause and the way out."""
