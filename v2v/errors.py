"""The two failures that the command line reports without a traceback."""


class InputError(Exception):
    """Something that the user gave is wrong. The message names the file, the place and the fix."""


class RunError(Exception):
    """The input was fine, but the host or a part of the run failed."""
