"""Runs the command line for `python -m kfork.cli`."""

from .main import main

main()
