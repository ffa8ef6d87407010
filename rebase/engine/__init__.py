"""The engine, which applies a plan to make a new branch. It can stop for a person, and survives a kill."""
