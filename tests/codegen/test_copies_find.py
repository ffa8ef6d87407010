"""`copies find`, on the releases of a small module in a folder proxy."""

import codecs
import shutil
import tomllib

import pytest

from kfork import codegen
from kfork.codegen.internal import CopySync, review_copies
from kfork.core import KforkError
from kfork.core.config import Settings, parse_settings
from kfork.core.go.module_versions import released_versions
from kfork.core.progress import quiet
from support.command import kfork
from support.module_proxy import ModuleProxy
from support.queue_module import (
    CLOSE_FIXED,
    FIRST,
    FULL_FIXED,
    ITEM,
    LOG,
    MODULE,
    NEXT,
    RELEASES,
    adapted,
    go_mod,
    publish,
)

COPY = "jobs/jobs.go"
DECLARATION = f"""[[codegen.copy]]
module = "example.com/up"
from = "queue/queue.go"
to = "{COPY}"
transforms = [{{ package = "jobs" }}, {{ qualify = ["*"], to = "example.com/up/queue" }}]
"""


@pytest.fixture
def proxy(go, tmp_path, monkeypatch):
    return ModuleProxy(tmp_path, monkeypatch)


@pytest.fixture
def project(repo, proxy):
    publish(proxy)
    repo.commit("copy", {"go.mod": go_mod("v1.3.0"), COPY: adapted(FIRST)})
    return repo


def bases(found):
    return [(copy.to, copy.source, copy.base) for copy in found.copies]


def rules(result):
    return [(each.rule, each.severity) for each in result.findings]


def missed(findings):
    changes = (each for each in findings if each.rule == "copy-change-missed")
    return [(each.line, each.details["version"], each.details["removed"], each.details["added"]) for each in changes]


def declared(repo):
    return tomllib.loads((repo.path / "kfork.toml").read_text())["codegen"]["copy"]


FULL = (28, "v1.1.0", ["if len(q.items) > q.capacity {"], ["if len(q.items) >= q.capacity {"])
CLOSE = (51, "v1.3.0", [], ["q.items = q.items[:0]"])


def test_copy_is_found_with_its_base_and_what_it_missed_and_a_sync_then_brings_that(project, go):
    document = kfork(project.path, "codegen", "copies", "find", "--format=json").json
    [copy] = document["copies"]
    assert [copy[key] for key in ("to", "module", "from", "base")] == [COPY, MODULE, "queue/queue.go", "v1.0.0"]
    assert (copy["added"], copy["removed"], document["declarations"]) == (1, 1, DECLARATION)
    assert project.git("status", "--porcelain") == ""
    found = codegen.find_copies(project.path, write=True)
    assert missed(found.findings) == [FULL, CLOSE]
    assert (project.path / "kfork.toml").read_text() == DECLARATION
    project.commit("declare")
    again = codegen.find_copies(project.path, write=True)
    assert (bases(again), again.findings, again.written) == (bases(found), found.findings, [])
    assert project.git("status", "--porcelain") == ""
    project.write({"go.mod": go_mod("v1.4.0")})
    assert rules(codegen.sync_copies(project.path)) == [("copy-synced", "note")]
    assert (project.path / COPY).read_text() == adapted(NEXT)
    assert codegen.find_copies(project.path).findings == []
    go(project.path, "go", "vet", "-mod=mod", "./...")


@pytest.mark.parametrize(("text", "base"), [(FULL_FIXED, "v1.2.0"), (CLOSE_FIXED, "v1.3.0")], ids=["older", "current"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_newest_of_equal_versions_is_the_base(project, text, base, end):
    (project.path / COPY).write_text(adapted(text), newline=end)
    found = codegen.find_copies(project.path / "jobs")
    assert bases(found) == [("jobs.go", "queue/queue.go", base)]
    assert missed(found.findings) == ([CLOSE] if base == "v1.2.0" else [])


def test_patch_release_can_be_the_base(repo, proxy):
    publish(proxy, {"v1.0.0": FIRST, "v1.0.1": FIRST, "v1.0.2": FULL_FIXED, "v1.0.3": CLOSE_FIXED, "v1.0.4": NEXT})
    repo.write({"go.mod": go_mod("v1.0.4"), COPY: adapted(FULL_FIXED)})
    assert bases(codegen.find_copies(repo.path)) == [(COPY, "queue/queue.go", "v1.0.2")]


def test_new_function_is_a_missed_change_only_for_a_file_that_was_copied_whole(repo, proxy):
    added = "func (q *Queue) Len() int { return len(q.items) }"
    publish(proxy, {"v1.0.0": FIRST, "v1.1.0": f"{FIRST}\n{added}\n"})
    repo.write({"go.mod": go_mod("v1.1.0"), COPY: adapted(FIRST)})
    assert missed(codegen.find_copies(repo.path).findings) == [(57, "v1.1.0", [], [added])]
    repo.write({COPY: adapted(FIRST).partition("\n// Close")[0]})
    assert codegen.find_copies(repo.path).findings == []


def test_change_that_upstream_took_back_was_not_missed(repo, proxy):
    publish(proxy, {"v1.0.0": FIRST, "v1.1.0": FULL_FIXED, "v1.2.0": FIRST})
    repo.write({"go.mod": go_mod("v1.2.0"), COPY: adapted(FIRST)})
    assert codegen.find_copies(repo.path).findings == []


def test_own_code_in_the_place_of_a_change_is_only_noted(project):
    project.write({COPY: adapted(CLOSE_FIXED).replace("len(q.items) >= q.capacity", "q.isClosed")})
    [note] = codegen.find_copies(project.path).findings
    assert (note.rule, note.severity, note.line, note.details["added"]) == ("copy-change-differs", "note", 28, FULL[3])


def test_copy_that_was_kept_up_by_hand_gets_the_base_that_it_last_followed(repo, proxy):
    logged = FIRST.replace("\treturn &Queue", '\tlog.Info("one more line")\n\tlog.Info("and another")\n\treturn &Queue')
    publish(
        proxy,
        {"v1.0.0": FIRST, "v1.1.0": logged, "v1.2.0": logged.replace("true\n", "true\n\tq.items = q.items[:0]\n")},
    )
    repo.write({"go.mod": go_mod("v1.2.0"), COPY: adapted(FIRST.replace("true\n", "true\n\tq.items = q.items[:0]\n"))})
    found = codegen.find_copies(repo.path, write=True)
    assert [(copy.base, copy.closest) for copy in found.copies] == [("v1.2.0", "v1.0.0")]
    assert [line for line, *_ in missed(found.findings)] == [23]
    assert rules(codegen.check_copies(repo.path)) == [("copy-edited", "note")]


def test_part_of_a_file_with_other_names_and_imports(project, go):
    def ours(text):
        part = adapted(text).partition("\n// Close")[0].replace('\t"strings"\n', "")
        imports = '\tourlog "example.com/m/logging"\n'
        return part.replace('\t"example.com/up/log"\n', imports).replace("log.", "ourlog.").replace("NewQueue", "New")

    project.write({COPY: ours(FULL_FIXED), "logging/log.go": LOG})
    found = codegen.find_copies(project.path, write=True)
    assert (bases(found), found.findings) == ([(COPY, "queue/queue.go", "v1.3.0")], [])
    [table] = declared(project)
    assert table["omit"] == ["Queue.Close", "Describe"]
    assert table["transforms"][1:3] == [
        {"import": "example.com/up/log", "to": "example.com/m/logging", "as": "ourlog"},
        {"rename": "NewQueue", "to": "New"},
    ]
    project.write({"go.mod": go_mod("v1.4.0")})
    codegen.sync_copies(project.path)
    assert (project.path / COPY).read_text() == ours(NEXT)
    go(project.path, "go", "vet", "-mod=mod", "./...")


def test_files_side_by_side_share_a_glob_that_leaves_out_a_namesake(project):
    tree = {"queue/queue.go": CLOSE_FIXED, "queue/item.go": ITEM, "log/log.go": "package log\n"}
    project.write({COPY: None, **{f"third_party/{name}": text for name, text in tree.items()}})
    assert len(codegen.find_copies(project.path, write=True).copies) == 2
    glob = {"module": MODULE, "from": "**/*.go", "to": "third_party", "existing": True, "exclude": ["log/log.go"]}
    assert declared(project) == [glob]
    checked = codegen.check_copies(project.path)
    assert (checked.files, checked.findings) == (2, [])
    project.write({"third_party/queue/second.go": adapted(CLOSE_FIXED)})
    assert [copy.declared for copy in codegen.find_copies(project.path, write=True).copies] == [True, True, False]
    assert rules(codegen.check_copies(project.path)) == [("copy-edited", "note")]


def test_what_is_not_a_copy_is_not_found(project):
    user = (
        adapted(FIRST).partition("// Queue hands")[0]
        + 'func Run(q *queue.Queue) {\n\tlog.Info("closing the queue")\n}\n'
    )
    project.write(
        {
            COPY: user,
            "vendor/example.com/up/queue/queue.go": FIRST,
            "jobs/testdata/queue.go": FIRST,
            "generated/queue.go": "// Code generated by a tool. DO NOT EDIT.\n\n" + FIRST,
            "original/queue.go": FIRST.replace("2020 The Up", "2018 The Other"),
        }
    )
    found = codegen.find_copies(project.path, write=True)
    assert (found.copies, found.written) == ([], [])
    assert [(each.path, each.rule) for each in found.findings] == [("original/queue.go", "copy-predates-source")]


def test_each_file_is_matched_by_its_own_go_mod_and_a_fork_has_the_history_of_its_original(project, proxy):
    publish(proxy, {"v1.0.0": NEXT}, "example.com/fork")
    replace = f"replace {MODULE} => example.com/fork v1.0.0\n"
    project.write({"a/go.mod": go_mod("v1.3.0", replace), "a/old.go": adapted(FIRST), "a/new/new.go": adapted(NEXT)})
    project.write({"b/go.mod": go_mod("v0.0.0", f"replace {MODULE} => ../jobs\n"), "b/b.go": adapted(FIRST)})
    assert bases(codegen.find_copies(project.path, ["a", "b"], write=True)) == [
        ("a/new/new.go", "queue/queue.go", "example.com/fork@v1.0.0"),
        ("a/old.go", "queue/queue.go", "v1.0.0"),
    ]
    assert rules(codegen.sync_copies(project.path)) == [("copy-edited", "note"), ("copy-synced", "note")]


@pytest.mark.parametrize(
    ("mark", "encoding", "end"),
    [(b"", "utf-8", "\n"), (codecs.BOM_UTF8, "utf-8", "\r\n"), (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n")],
)
def test_write_keeps_the_text_of_kfork_toml_as_it_was_saved(project, mark, encoding, end):
    text = "# Größe\nversion = 1"
    (project.path / "kfork.toml").write_bytes(mark + text.replace("\n", end).encode(encoding))
    codegen.find_copies(project.path, write=True)
    expected = f"{text}\n\n{DECLARATION}".replace("\n", end)
    assert (project.path / "kfork.toml").read_bytes() == mark + expected.encode(encoding)


def test_nothing_is_written_if_kfork_toml_cannot_take_another_table(project):
    project.commit("settings", {"kfork.toml": "[codegen]\ncopy = []\n"})
    with pytest.raises(KforkError, match="would not be valid"):
        codegen.find_copies(project.path, write=True)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("lost", ["kfork.toml", "kfork-copies.lock"])
def test_write_finishes_a_run_that_wrote_only_one_file(project, lost):
    codegen.find_copies(project.path, write=True)
    project.commit("declare")
    project.write({lost: None})
    assert codegen.find_copies(project.path, write=True).written == [lost]
    assert project.git("status", "--porcelain") == ""


def test_base_that_is_named_is_doubted_if_another_fits_better_or_it_fits_badly(project):
    project.write({"kfork.toml": DECLARATION})

    def doubts(base):
        findings = codegen.check_copies(project.path, base=base).findings
        return [each.details["closest"] for each in findings if each.rule == "copy-base-doubtful"]

    assert (doubts("v1.0.0"), doubts("v1.3.0")) == ([], ["v1.0.0"])
    project.write({COPY: "package jobs\n\nfunc SomethingElseEntirely() {}\n"})
    assert doubts("v1.3.0") == [None]


def test_module_or_version_that_cannot_be_had_is_reported(repo, proxy):
    publish(proxy, {**RELEASES, "v1.2.0": None, "v1.5.0-rc.0": NEXT})
    assert released_versions(MODULE) == list(RELEASES)
    repo.write({"go.mod": go_mod("v1.3.0", "require example.com/gone v1.0.0\n"), COPY: adapted(FULL_FIXED)})
    found = codegen.find_copies(repo.path)
    assert bases(found) == [(COPY, "queue/queue.go", "v1.1.0")]
    gap, module = found.findings[-2:]
    assert (gap.rule, gap.severity, gap.details["versions"]) == ("copy-version-unavailable", "warning", ["v1.2.0"])
    assert (module.path, module.severity, list(module.details["modules"])) == ("go.mod", "error", ["example.com/gone"])
    (proxy.folder / MODULE / "@v/list").unlink()
    assert ("copy-version-unavailable", "warning") in rules(codegen.find_copies(repo.path))


@pytest.mark.parametrize(
    ("files", "severity"),
    [({"go.mod": None}, "warning"), ({"go.mod": "require (\n"}, "error"), ({COPY: "<<<<<<< ours\n"}, "warning")],
)
def test_files_that_cannot_be_searched_are_reported(project, files, severity):
    project.write(files)
    assert rules(codegen.find_copies(project.path)) == [("copy-not-searched", severity)]


def test_without_go_it_is_an_error(project, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(KforkError, match="needs `go`"):
        codegen.find_copies(project.path)


def test_review_and_sync_take_their_settings_from_the_caller(project):
    assert review_copies(project.path, Settings(), lambda module: module != MODULE, quiet) == []
    note, *others = review_copies(project.path, Settings(), lambda _: True, quiet)
    assert (note.rule, note.severity, note.path, missed(others)) == ("copy-found", "note", COPY, [FULL, CLOSE])
    settings = parse_settings(DECLARATION.encode(), "kfork.toml")
    assert review_copies(project.path, settings, lambda _: True, quiet) == others
    assert project.git("status", "--porcelain") == ""
    CopySync(project.path, [], write=True, base="v1.0.0", settings=settings).run()
    assert (project.path / COPY).read_text() == adapted(CLOSE_FIXED)
