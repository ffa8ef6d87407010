from pathlib import Path

import pytest

from kfork import lifecycle
from kfork.core import KforkError
from kfork.core.config import parse_settings, project_root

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
    ("old", "new", "message"),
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
def test_mistakes_are_pointed_at(old, new, message):
    with pytest.raises(KforkError) as raised:
        parse_settings(FORMAT_1.replace(old, new).encode(), "kfork.toml")
    assert message in f"{raised.value.cause} {raised.value.hint}"


def test_undeclared_encoding_is_named():
    with pytest.raises(KforkError, match=r"kfork.toml:14: .* not valid UTF-8"):
        parse_settings(FORMAT_1.encode("latin-1"), "kfork.toml")


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("rebas = 1", "config-unknown-top-level-key", "f:1: unknown key `rebas`"),
        ("[[rebase.overide]]\n[[rebase.overide]]", "config-unknown-key", "f:1: unknown key `overide` in rebase"),
        ("[patches]\ndir = '''\nx = 1'''\nx = 1", "config-unknown-key", "f:4: unknown key `x` in patches"),
        ("[rebase]\nrebase = 1", "config-unknown-key", "f: unknown key `rebase` in rebase"),
        ("[check]\n'a` - at `$.b' = 1", "config-unknown-key", "f:2: unknown key `a` - at `$.b` in check"),
        ("[[repository]]", "config-missing-key", "f: repository[0]: Missing required field `path`"),
        ("[repository]", "config-invalid-value", "f: repository: Expected `array`, got `table`"),
        ("version = true", "config-invalid-value", "f: version: Expected `integer`, got `boolean`"),
        ("version = 0", "config-invalid-value", "f: version: Expected a number of at least 1"),
        (
            "check.series = 2026-01-01",
            "config-unquoted-text",
            "f: check.series: Expected `string | boolean`, got `date`",
        ),
        (
            "rebase.tag-prefix = '-'",
            "config-invalid-value",
            r"f: rebase.tag-prefix: Expected text that matches `^\w[\w-]*$`",
        ),
        (
            "[[rebase.regenerate]]\nrun = []",
            "config-invalid-value",
            "f: rebase.regenerate[0].run: Expected a value that is not empty",
        ),
        (
            "[[release.backport]]",
            "config-invalid-value",
            "f: release.backport[0]: A backport needs either `pr` or `commit`",
        ),
    ],
)
def test_each_kind_of_mistake_has_a_code(text, code, cause):
    with pytest.raises(KforkError) as raised:
        parse_settings(text.encode(), "f")
    assert (raised.value.code, raised.value.cause) == (code, cause)


@pytest.mark.parametrize("folder", [".", "..", "../inner"])
def test_the_root_is_found_from_a_relative_folder(tmp_path, monkeypatch, folder):
    (tmp_path / "sub/inner").mkdir(parents=True)
    (tmp_path / "kfork.toml").write_text('[lifecycle]\nexclude = ["sub/inner/old.yaml"]\n')
    for name in ("old.yaml", "new.yaml"):
        (tmp_path / "sub/inner" / name).write_text("apiVersion: batch/v1beta1\nkind: CronJob\n")
    monkeypatch.chdir(tmp_path / "sub/inner")
    assert project_root(Path(folder)) == tmp_path
    findings = lifecycle.scan(Path(folder), version="1.32").findings
    assert [finding.path for finding in findings] == ["inner/new.yaml" if folder == ".." else "new.yaml"]


def test_step_may_run_in_a_folder_called_dot_git():
    text = b'[[rebase.regenerate]]\nname = "a"\nrun = "true"\ndir = "testdata/.git"\n'
    assert parse_settings(text, "kfork.toml").rebase.regenerate[0].dir == "testdata/.git"


def test_a_release_typed_as_a_number_keeps_its_zero():
    assert parse_settings(b"[lifecycle]\ntarget = 1.30\n", "kfork.toml").lifecycle.target == "1.30"


@pytest.mark.parametrize("escape", [r"\u0000", r"\U00000000"])
@pytest.mark.parametrize(
    ("word", "key"),
    [
        ('"K3S', "rebase.tags.prefixes[0]"),
        ('"obsolete', "rebase.override[0].reason"),
        ('"vendor', "rebase.regenerate[0].name"),
        ('"make', "rebase.regenerate[1].run[0]"),
        ('"hack', "rebase.regenerate[1].dir"),
    ],
)
def test_an_escaped_nul_is_an_error_that_names_its_key(escape, word, key):
    with pytest.raises(KforkError) as raised:
        parse_settings(FORMAT_1.replace(word, word + escape).encode(), "f")
    assert raised.value.code == "config-invalid-value"
    assert raised.value.cause.startswith(f"f: {key}: ")


def test_a_literal_string_may_spell_the_escape_of_a_nul():
    text = b"[[rebase.regenerate]]\nname = 'a'\nrun = 'printf \\u0000'\n"
    assert parse_settings(text, "f").rebase.regenerate[0].run == r"printf \u0000"
