"""The command line: arguments and display."""

__all__: list[str] = []
