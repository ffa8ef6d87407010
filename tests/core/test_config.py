import pytest

from kfork.core import KforkError
from kfork.core.config import parse_settings

FORMAT_1 = """\
version = 1

[rebase]
signoff = true
tag-prefix = "CARRY"

[rebase.tags]
prefixes = ["K3S"]
carry = ["keep"]
drop = ["temp"]
squash = ["fold"]

[[rebase.override]]
subject = "naïve patch"
action = "drop"
reason = "obsolete"

[[rebase.override]]
commit = "0123abc"
action = "pick"
reason = "needed"

[[rebase.regenerate]]
name = "vendor"
run = '''
go mod tidy
go mod vendor'''

[[rebase.regenerate]]
name = "tools"
run = ["make", "tools"]
dir = "hack"
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_as_editors_save_it(encoding, newline):
    settings = parse_settings(FORMAT_1.replace("\n", newline).encode(encoding), "kfork.toml").rebase
    assert (settings.signoff, settings.tag_prefix, settings.tags.drop) == (True, "CARRY", ("temp",))
    assert [(o.subject, o.commit, o.action) for o in settings.override] == [
        ("naïve patch", None, "drop"),
        (None, "0123abc", "pick"),
    ]
    assert [(s.run, s.dir) for s in settings.regenerate] == [
        ("go mod tidy\ngo mod vendor", "."),
        (("make", "tools"), "hack"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("signoff", "sign-off", "kfork.toml:4: unknown key `sign-off` in rebase Did you mean `signoff`?"),
        ("[rebase.tags]", "[rebase.tag]", "kfork.toml:7: unknown key `tag` in rebase Did you mean `tags`?"),
        ("dir =", "where =", "The keys here are: name, run, dir, outputs."),
        ('dir = "hack"', 'dir = "hack"\nreason = "x"', "kfork.toml:33: unknown key `reason`"),
        ("[rebase.tags]", "x = { a = 1 }\n[rebase.tags]", "kfork.toml:7: unknown key `x`"),
        ('"0123abc"', "1234567", "Put it in quotes"),
        ("version = 1", "version = 2", "Upgrade kfork."),
        ("version = 1", "version = ", "line 1"),
        ('reason = "needed"', "", "rebase.override[1]: Missing required field `reason`"),
        ('"needed"', '" "', "not blank"),
        ('"pick"', '"keep"', "rebase.override[1].action"),
        ('"0123abc"', '"012"', "at least 7"),
        ('commit = "0123abc"', "", "exactly one of"),
        ('"hack"', '"../up"', "inside the repository"),
        ('name = "tools"', 'name = "vendor"', "Two regeneration steps"),
    ],
)
def test_mistakes_are_pointed_at(old, new, said):
    with pytest.raises(KforkError) as raised:
        parse_settings(FORMAT_1.replace(old, new).encode(), "kfork.toml")
    assert said in f"{raised.value.cause} {raised.value.hint}"


@pytest.mark.parametrize(
    ("encoding", "cause"), [("latin-1", "kfork.toml:14: .* not valid UTF-8"), ("utf-16-le", "UTF-")]
)
def test_undeclared_encoding_is_named(encoding, cause):
    with pytest.raises(KforkError, match=cause):
        parse_settings(FORMAT_1.encode(encoding), "kfork.toml")


def test_step_may_run_in_a_folder_called_dot_git():
    text = b'[[rebase.regenerate]]\nname = "a"\nrun = "true"\ndir = "testdata/.git"\n'
    assert parse_settings(text, "kfork.toml").rebase.regenerate[0].dir == "testdata/.git"


def test_a_release_typed_as_a_number_keeps_its_zero():
    assert parse_settings(b"[lifecycle]\ntarget = 1.30\n", "kfork.toml").lifecycle.target == "1.30"
