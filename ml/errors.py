class InputError(Exception):
    """A problem the user can put right. Its message is shown as it is, without a traceback."""
