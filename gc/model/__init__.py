"""The collector's data and decisions: objects, their owner graph, the served kinds, and the deletion rules.

Nothing here does I/O or reads a clock, so the collector, a dry run and `gc explain` all decide with the same code.
"""
