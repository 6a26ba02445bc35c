"""The base of every error that a user can cause and cure."""


class OidoError(Exception):
    """Its message is one line that names the input, the cause and, where it can, the cure."""
