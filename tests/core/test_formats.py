import pytest

from kfork.core.formats import markdown, yaml_nodes


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0x10", 16),
        ("1.5", 1.5),
        ("1e3", 1000.0),
        ("'1e3'", "1e3"),
        ("yes", True),
        ("", None),
        ("12:30", "12:30"),
        ("2026-01-01", "2026-01-01"),
        ("!!int many", "many"),
        ("!!bool maybe", "maybe"),
    ],
)
def test_yaml_scalars_as_json(text, value):
    loaded = yaml_nodes.load(f"key: {text}")["key"]
    assert (loaded, type(loaded)) == (value, type(value))


def test_markdown_notifies_nobody_and_links_numbers_only_on_request():
    assert markdown.text("#1 by @a & #2") == r"\#&#8203;1 by @&#8203;a &amp; #&#8203;2"
    assert markdown.text("1. fix #2", link_numbers=True) == r"1\. fix #2"
