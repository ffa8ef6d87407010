from textwrap import dedent

from kfork import lifecycle


def scan(folder, files, target="1.32", **options):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
    return lifecycle.scan(folder, version=target, **options).findings


def brief(findings):
    return [(f.line, f.severity, f.details["apiVersion"], f.details["kind"]) for f in findings]
