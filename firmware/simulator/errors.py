"""The one error that the simulator raises."""


class SimulatorError(Exception):
    """Its message is meant for the user."""
