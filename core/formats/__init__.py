"""Text formats: YAML, Kubernetes manifests, Markdown and Jinja2 templates.

Import the module that you need. This file imports none, because PyYAML and Jinja2 are slow to load.
"""
