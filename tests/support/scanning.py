"""Writing files and scanning them, for the tests of `lifecycle scan`."""

from textwrap import dedent

from kfork import lifecycle


def scan(folder, files, target="1.32", **options):
    """Write `files` into `folder`, scan it, and return the findings. Text is dedented, and bytes stay as they are."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
    return lifecycle.scan(folder, version=target, **options).findings


def brief(findings):
    """Return the line, severity, API version and kind of each finding."""
    return [(f.line, f.severity, f.details["apiVersion"], f.details["kind"]) for f in findings]
