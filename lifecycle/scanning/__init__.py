"""Scanning files: turning the uses that `lifecycle/uses` finds into findings, and applying waivers and fixes."""
