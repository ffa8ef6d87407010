"""Decoding files, mostly as `kfork lifecycle scan` meets them."""

import pytest

from kfork.core.files import unified_diff
from support.command import kfork

MANIFEST = "# café\r\napiVersion: batch/v1beta1\r\nkind: CronJob\r\n"
PYTHON = "from kubernetes import client\n# café\nclient.V1beta1CronJob(api_version='batch/v1beta1', kind='CronJob')\n"


def scan(folder, files, *options):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    ran = kfork(folder, "lifecycle", "scan", "--target=1.32", "--format=json", *options, *files)
    return ran.json["findings"]


def assert_fixed_in_place(folder, files):
    """`files` holds the text and the encoding of each file."""
    scan(folder, {name: text.encode(encoding) for name, (text, encoding) in files.items()}, "--fix")
    fixed = {name: text.replace("1beta1", "1").encode(encoding) for name, (text, encoding) in files.items()}
    assert {name: (folder / name).read_bytes() for name in files} == fixed


def test_a_fix_keeps_the_encoding_and_the_byte_order(tmp_path):
    files = {
        f"{encoding}.{ending}": ("\ufeff" + text, encoding)
        for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
        for ending, text in (("yaml", MANIFEST), ("py", PYTHON))
    }
    assert_fixed_in_place(tmp_path, files)


def test_a_python_file_is_read_in_the_encoding_that_it_declares(tmp_path):
    files = {
        "after_a_blank_line.py": (f"\n# -*- coding: latin-1 -*-\n{PYTHON}", "latin-1"),
        "after_a_name.py": (f"# By Zoë\n# coding: latin-1\n{PYTHON}", "latin-1"),
        "no_declaration.py": (f"# Hard-coding: avoided\n{PYTHON}", "utf-8"),
    }
    assert_fixed_in_place(tmp_path, files)


@pytest.mark.parametrize(("first_line", "line"), [("# coding: hex", 1), ("# coding: undefined", 1), ("# plain", 3)])
def test_a_file_that_cannot_be_decoded_is_one_finding(tmp_path, first_line, line):
    files = {"a.py": f"{first_line}\n{PYTHON}".encode("latin-1"), "b.yaml": MANIFEST.encode()}
    bad, good = scan(tmp_path, files)
    assert (bad["path"], bad["line"], bad["rule"], good["path"]) == ("a.py", line, "unreadable", "b.yaml")


def test_text_with_a_nul_is_unreadable(tmp_path):
    template = "kind: ConfigMap\nname: {{ .Release.Name }}\n---\n"
    files = {
        "appended.yaml": template.encode() + "apiVersion: batch/v1beta1\nkind: CronJob\n".encode("utf-16-le"),
        # Both lengths, since only an even one is valid as UTF-16.
        "second_byte.yaml": b"\n\0apiVersion: batch/v1beta1\nkind: CronJob\n",
        "second_byte_padded.yaml": b"\n\0apiVersion: batch/v1beta1\nkind: CronJob\n\n",
        "marked.yaml": f"{template}\0".encode("utf-16"),
        "unmarked.yaml": MANIFEST.encode("utf-16-be"),
        "comment.py": f"{PYTHON}# \0".encode(),
    }
    found = {finding["path"]: finding for finding in scan(tmp_path, files)}
    assert {path: finding["rule"] for path, finding in found.items()} == dict.fromkeys(files, "unreadable")
    assert [found[path]["line"] for path in ("appended.yaml", "marked.yaml", "comment.py")] == [4, 4, 4]


@pytest.mark.parametrize("data", [b"\0\1\2\3", b"text\0", b"\xff\x00\xfe"])
def test_a_diff_does_not_show_binary_content(data):
    assert unified_diff("a", b"", data) == "Binary file a differs"
