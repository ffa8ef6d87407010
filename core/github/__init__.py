"""GitHub: its REST API, and what its commit messages say about pull requests.

Import the module that you need. This file imports none, because the HTTP client is slow to load.
"""
