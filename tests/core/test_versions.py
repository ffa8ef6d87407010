import pytest

from kfork.core import KforkError
from kfork.core.versions import RELEASE_TAG, parse_version, require_version


@pytest.mark.parametrize(
    ("text", "tag", "suffix"),
    [
        ("1.9", "v1.9", ""),
        ("1.32+", "v1.32", ""),
        (" v0.32.3\n", "v1.32.3", ""),
        ("kubernetes-1.32.0", "v1.32.0", ""),
        ("v1.32.3_k3s1", "v1.32.3", "_k3s1"),
        ("v1.32.3-eks-5", "v1.32.3", "-eks-5"),
        ("v1.32.3-rc.1+k3s1", "v1.32.3-rc.1", "-rc.1+k3s1"),
    ],
)
def test_spellings_of_a_release(text, tag, suffix):
    version = require_version(text)
    assert (version.tag, version.suffix) == (tag, suffix)


@pytest.mark.parametrize("text", ["", "32", "2.32", "1.32.x", "latest", "1.1234", "1.\u0663\u0662"])
def test_what_is_no_release(text):
    assert parse_version(text) is None
    with pytest.raises(KforkError) as raised:
        require_version(text)
    assert (raised.value.code, raised.value.fields) == ("invalid-version", {"text": text})


def test_a_forks_own_tag_is_no_release_tag():
    tags = ["v2.1.0", "release-1.4-rc.1", "v1.4.4-k3s1", "v2"]
    assert [tag for tag in tags if RELEASE_TAG.fullmatch(tag)] == tags[:2]
