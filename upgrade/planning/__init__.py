"""Checking a live cluster against a target release, and listing the steps of the upgrade. Nothing is changed."""
