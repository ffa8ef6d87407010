"""rebase report."""

import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from kfork import rebase
from kfork.core.formats import markdown
from kfork.project import rebase_report
from support.command import kfork
from support.repos import resolve

NASTY = "<script>x</script> | *b* [l](http://e) `c` @all #1 &amp;"
CODE = (
    "package p\n\nfunc (s *Store[T]) Get() {\n" + "".join(f"\tstep{n}()\n" for n in range(9)) + "}\n\nfunc Put() {}\n"
)
NAMES = "cmd/kube-controller-manager/names/controller_names.go"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")


@pytest.fixture
def rebased(repo):
    def kubernetes(minor, *controllers):
        constants = "".join(f'\t{name.title()}Controller = "{name}-controller"\n' for name in controllers)
        go_mod = f"module m\n\nrequire k8s.io/api v0.{minor}.0\n"
        return {"go.mod": go_mod, NAMES: f"package names\n\nconst (\n{constants})\n"}

    repo.share({"p.go": CODE, "gone": "1\n", **kubernetes(31, "job")})
    with repo.upstream():
        plugin = {"plugin/pkg/admission/x/x.go": 'package x\n\nconst PluginName = "Fresh"\n'}
        staged = {"staging/src/k8s.io/fresh/go.mod": "module k8s.io/fresh\n"}
        changed = {"p.go": CODE.replace("step8", "upstream"), "gone": "2\n"}
        repo.commit("release", kubernetes(32, "job", "fresh") | plugin | staged | changed)
        repo.edit("clash", "a.txt", {5: "upstream"})
    repo.commit("same function", {"p.go": CODE.replace("step0", "fork").replace("Put()", "Put(int)")})
    repo.commit("builds on it", {"p.go": CODE.replace("step0", "more").replace("Put()", "Put(int)"), "gone": None})
    repo.edit(NASTY, "a.txt", {5: "``` fork </pre>", 25: "lost in the resolution"})
    resolve(repo.apply(), text=repo.show("v1.1.0", "a.txt").replace("upstream", "``` fork </pre> and upstream"))
    rebase.resume(repo.path)
    return repo


def test_what_the_report_says(rebased):
    report = kfork(rebased.path, "rebase", "report", "--format=json").json
    concerns = [item["concern"] for item in report["attention"]]
    assert (concerns[0], {"by-hand", "automatic"} < set(concerns)) == ("lost", True)
    shared = next(item for item in report["attention"] if item["concern"] == "same-function")
    assert ("Store.Get" in shared["message"], "Put" in shared["message"]) == (True, False)
    first, second, third = report["patches"]
    assert (first["needs"], second["needs"], third["needs"]) == ([], [first["commit"]], [])
    assert "-+lost in the resolution" in third["range_diff"]
    news = report["upstream"]
    assert (news["controllers"], news["admission_plugins"]) == (["fresh-controller"], ["Fresh"])
    assert news["staging_modules"] == ["k8s.io/fresh"]
    assert "flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema" in news["removed_apis"]
    assert "ServerSideApply" in news["settings"]["Feature gates, removed"]


@pytest.mark.parametrize("series", [[], ["v1.0.0..fork", "v1.1.0..new"]])
def test_both_files_stand_alone_and_keep_text_as_text(rebased, tmp_path, series):
    assert kfork(rebased.path, "rebase", "report", *series, "--out", tmp_path).code == 0
    rendered = MarkdownIt().enable("table").render((tmp_path / "rebase-report.md").read_text())
    for page in map(Page, (rendered, (tmp_path / "rebase-report.html").read_text())):
        assert page.text.count(NASTY) >= 3
        assert "``` fork </pre>" in page.text
        assert not page.tags & {"script", "link", "img", "em"}
        assert all(link.startswith("#") for link in page.links)


@pytest.mark.parametrize("text", [NASTY, "# h", "1. one", "12) x", "- item", "a_b_c ~~d~~ $e$ \\", "![i](x) <!--"])
def test_markdown_text(text):
    page = Page(MarkdownIt().enable("strikethrough").render(markdown.text(text)))
    assert (page.tags, page.text.strip()) == ({"p"}, text)


def test_a_rebase_in_progress_is_said_and_what_does_not_apply_is_left_out(conflicted):
    assert kfork(conflicted.path, "rebase", "report").code == 2
    conflicted.apply()
    text = kfork(conflicted.path, "rebase", "report").out
    assert ("Not finished" in text, "Lost" in text, "New upstream" in text) == (True, False, False)


@pytest.fixture
def broken(repo):
    """A patch uses a function that upstream renames."""
    sources = (f"package p\n\n{text}\n" for text in ("func old() {}", "func fresh() {}", "var _ = old"))
    base, renamed, use = sources
    repo.diverge({"go.mod": "module m\n\ngo 1.22\n", "p.go": base}, {"p.go": renamed}, {"own.go": use})
    return repo


def test_a_break_leads_with_its_code_until_it_is_mended(broken):
    broken.apply()
    report = rebase_report(broken.path)
    first = report.attention[0]
    assert (first.concern, first.paths, first.upstream_commit) == ("breaks", ("own.go:3",), broken.id("v1.1.0"))
    assert ("> 3  var _ = old" in first.code, report.built) == (True, None)
    assert "**Proven. Not built. Broken in 1 place.**" in kfork(broken.path, "rebase", "report").out
    with broken.on("new"):
        broken.commit("only edit the line", {"own.go": "package p\n\nvar _ = old // Still.\n"})
    assert rebase_report(broken.path).attention[0].concern == "breaks"
    with broken.on("new"):
        broken.commit("mend", {"own.go": "package p\n\nvar _ = fresh\n"})
    report = rebase_report(broken.path)
    assert (report.attention, report.later_commits) == ((), 2)


def test_a_build_is_not_said_to_cover_later_commits(broken):
    broken.apply(command="true")
    assert rebase_report(broken.path).built
    with broken.on("new"):
        broken.commit("more", {"more": "x"})
    assert rebase_report(broken.path).built is None


def test_commits_are_linked_without_the_remotes_password(broken):
    broken.git("remote", "add", "origin", "https://user:secret@github.com/owner/name.git")
    broken.apply()
    text = kfork(broken.path, "rebase", "report", "--format=html").out
    assert f"https://github.com/owner/name/commit/{broken.id('v1.1.0')}" in Page(text).links
    assert "secret" not in text


def test_a_recorded_resolution_is_a_persons(conflicted):
    resolve(conflicted.apply())
    rebase.resume(conflicted.path)
    conflicted.apply(to="again")
    concerns = {item.concern for item in rebase_report(conflicted.path).attention}
    assert ("by-hand" in concerns, "automatic" in concerns) == (True, False)


def test_derived_files_and_go_mod_are_kept_out_of_a_range_diff(repo):
    def version(number):
        vendored = {f"vendor/lib/{name}.go": f"package lib // {number}\n" for name in "abc"}
        return vendored | {"go.mod": f"module m\n\nrequire lib v1.{number}.0\n", "a.txt": f"{number}\n"}

    repo.diverge(version(0), version(1), version(2) | {"own": "the same\n"})
    with repo.on("new", "v1.1.0"):
        repo.commit("UPSTREAM: <carry>: patch", version(3) | {"own": "the same\n"})
    [patch] = rebase_report(repo.path, series=["v1.0.0..fork", "v1.1.0..new"]).patches
    assert ("a.txt" in patch.range_diff, "lib" in patch.range_diff) == (True, False)
    assert ("v1.3.0" in patch.module_diff, len(patch.derived_paths)) == (True, 3)


def test_the_python_api_writes_both_files_and_names_a_resolution_by_hand_once(rebased):
    report = rebase_report(rebased.path, out=Path("review"))
    assert isinstance(report, rebase.ReviewReport)
    assert sorted(path.name for path in (rebased.path / "review").iterdir()) == [
        "rebase-report.html",
        "rebase-report.md",
    ]
    resolved = report.patches[2].commit
    assert {item.concern for item in report.attention if item.commit == resolved} == {"lost", "by-hand"}


def test_importing_the_api_loads_none_of_the_reports_libraries():
    script = "import sys, kfork.rebase, kfork.rebase.internal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"jinja2", "networkx", "tree_sitter"}.isdisjoint(loaded)
