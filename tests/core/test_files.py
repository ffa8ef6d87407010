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


@pytest.mark.parametrize("mark", ["\ufeff", ""], ids=["with a mark", "without a mark"])
def test_a_fix_keeps_the_encoding_and_the_byte_order(tmp_path, mark):
    files = {
        f"{encoding}.{ending}": (mark + text, encoding)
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


@pytest.mark.parametrize("data", [b"\0\1\2\3", b"text\0", b"\xff\x00\xfe"])
def test_a_diff_does_not_show_binary_content(data):
    assert unified_diff("a", b"", data) == "Binary file a differs"
