"""Go's errors are grouped by the declaration that changed, and a package that only moved is followed."""

import pytest

from kfork import bump

QUEUE = "k8s.io/client-go/queue"


def code(package, body, *imports):
    lines = "".join(f"\t{path}\n" if '"' in path else f'\t"{path}"\n' for path in imports)
    return f"package {package}\n\nimport (\n{lines})\n\n{body}\n"


def apply(repo):
    return bump.apply(repo.path, kubernetes="v1.32.0", to="new")


def test_all_errors_show_at_once_each_under_its_cause(world):
    own = "type own struct{}\n\nfunc (own) Add() {}\n\nfunc H() { queue.Register(own{}) }"
    repo = world.project(
        {
            "a/a.go": code("a", "func A(q *queue.Queue) {\n\tq.Run(1)\n\tgo q.Run(2)\n\tq.Inspect()\n}", QUEUE),
            # The compiler would not look at a package that imports a broken one.
            "b/b.go": code("b", "var _, _ = a.A, queue.Options{Size: 1}", "example.com/app/a", QUEUE),
            "b/b_test.go": code("b_test", "var _ = q.Helper", f'q "{QUEUE}"'),
            "c/c.go": code("c", own, QUEUE),
            "d/d.go": code("d", "var _ int = queue.Options{}.Name", QUEUE),
        }
    )
    result = apply(repo)
    assert (result.status, result.run.built) == ("build-failed", False)
    found = {api.symbol: (api.change, [f"{each.path}:{each.line}" for each in api.errors]) for api in result.broken}
    assert found == {
        "Queue.Run": ("changed", ["a/a.go:8", "a/a.go:9"]),
        "Base.Inspect": ("removed", ["a/a.go:10"]),
        "Options.Size": ("removed", ["b/b.go:8"]),
        "Helper": ("moved", ["b/b_test.go:7"]),
        "Handler": ("changed", ["c/c.go:11"]),
        "": ("unknown", ["d/d.go:7"]),
    }
    by_name = {api.symbol: api for api in result.broken}
    run = by_name["Queue.Run"]
    assert (run.old, run.new) == ("func (q *Queue) Run(workers int)", "func (q *Queue) Run(workers int, name string)")
    assert (run.errors[1].code, by_name["Helper"].moved_to) == ("go q.Run(2)", ("k8s.io/client-go/helpers",))
    assert by_name["Handler"].new == "type Handler interface {\n\tAdd()\n\tSync()\n}"


def test_a_moved_package_is_followed_into_a_module_that_was_not_required(world):
    moved = "k8s.io/client-go/util/version"
    repo = world.project(
        {
            "a/a.go": code("a", "var _, _ = v.Release, queue.Register", f'v "{moved}"', QUEUE),
            "a/a_windows.go": code("a", "var _ = version.Release", moved),
        }
    )
    result = apply(repo)
    assert (result.status, result.run.built) == ("finished", True)
    assert repo.show("new", "a/a.go") == code(
        "a", "var _, _ = v.Release, queue.Register", QUEUE, 'v "k8s.io/component-base/version"'
    )
    assert '"k8s.io/component-base/version"' in repo.show("new", "a/a_windows.go")
    assert "k8s.io/component-base v0.32.0" in repo.show("new", "go.mod")


def test_the_next_version_of_an_api_is_named_and_not_taken(world):
    old = "k8s.io/client-go/apis/jobs/v1alpha1"
    repo = world.project({"a/a.go": code("a", "var _ v1alpha1.NightlyJob", old)})
    result = apply(repo)
    [api] = result.broken
    assert (api.name, api.change, api.moved_to) == (old, "removed", ("k8s.io/client-go/apis/jobs/v1alpha2",))
    assert [each.rule for each in result.findings] == ["not-tidy"]

    worktree = type(repo)(result.run.worktree)
    worktree.commit("take v1alpha2", {"a/a.go": repo.show("main", "a/a.go").replace("alpha1", "alpha2")})
    result = bump.resume(repo.path)
    assert (result.status, result.broken, result.findings) == ("finished", (), ())
    assert [step.name for step in result.run.steps if step.outcome == "failed"] == ["tidy Go modules"]


def test_another_module_that_no_longer_compiles_is_named(world):
    world.publish("example.com/lib", "v1.0.0", {"a.go": code("lib", "func A(q *queue.Queue) { q.Run(1) }", QUEUE)})
    result = apply(world.project(requires={"k8s.io/client-go": "v0.31.0", "example.com/lib": "v1.0.0"}))
    assert [(api.name, api.change) for api in result.broken] == [("example.com/lib@v1.0.0", "dependency")]


def test_the_report_keeps_text_as_text_and_names_what_is_left(world):
    body = 'func A(q *queue.Queue) { q.Run(len("<script>|`")) }'
    job = "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\n"
    files = {
        "a/a.go": code("a", body, QUEUE),
        "<b>.yaml": job,
        "old.yaml": "apiVersion: batch/v1beta1\nkind: CronJob\n",
    }
    result = apply(world.project(files))
    assert [(each.rule, each.path) for each in result.findings] == [
        ("api-not-served", "<b>.yaml"),
        ("old-findings", "."),
    ]
    markdown, html = (path.read_text() for path in result.reports)
    for name in (
        "queue.Queue.Run",
        "name string",
        "FlowSchema",
        "MutatingAdmissionPolicy",
        "requestheader-uid-headers",
    ):
        assert (name in markdown, name in html) == (True, True)
    assert ("<script>" in html, "<b>.yaml" in html, "`<b>.yaml:1`" in markdown) == (False, False, True)


def test_a_module_that_uses_kubernetes_only_through_the_workspace_is_checked(world, monkeypatch):
    repo = world.project()
    monkeypatch.delenv("GOWORK")
    files = {"b/go.mod": "module example.com/b\n\ngo 1.20\n", "go.work": "go 1.20\n\nuse .\nuse ./b\n"}
    repo.commit("b", files | {"b/b.go": code("b", "func B(q *queue.Queue) { q.Run(1) }", QUEUE)})
    assert [api.symbol for api in apply(repo).broken] == ["Queue.Run"]


def test_the_project_s_own_error_is_not_blamed_on_a_change_beside_it(world):
    repo = world.project({"a/a.go": code("a", 'func A(q *queue.Queue) { q.Run(missing, "") }', QUEUE)})
    assert [api.change for api in apply(repo).broken] == ["unknown"]


def test_a_namesake_in_a_package_of_another_name_is_no_move(world):
    world.publish("k8s.io/api", "v0.31.0", {"real/a.go": "package real\n\nfunc New() int { return 1 }\n"})
    world.publish("k8s.io/api", "v0.32.0", {"fake/a.go": "package fake\n\nfunc New() int { panic(0) }\n"})
    files = {"uses.go": code("app", "var _ = real.New", "k8s.io/api/real")}
    [api] = apply(world.project(files, requires={"k8s.io/api": "v0.31.0"})).broken
    assert (api.name, api.moved_to) == ("k8s.io/api/real", ("k8s.io/api/fake",))


def test_a_tidying_that_fails_is_shown_so_even_if_all_that_go_checks_compiles(world):
    repo = world.project(
        {"tools.go": '//go:build tools\n\npackage app\n\nimport _ "k8s.io/client-go/apis/jobs/v1alpha1"\n'}
    )
    result = apply(repo)
    assert (result.status, result.broken, result.needs_a_person) == ("finished", (), True)
    assert [step.name for step in result.run.steps if step.outcome == "failed"] == ["tidy Go modules"]
    for text in (bump.report_as_markdown(result), bump.report_as_html(result)):
        assert ("The result builds" in text, "fails for go.mod." in text) == (False, True)


def test_a_fix_that_is_committed_while_the_check_is_interrupted_is_kept(world):
    repo = world.project({"a/a.go": code("a", "func A(q *queue.Queue) { q.Run(1) }", QUEUE)})

    def interrupt_the_check(message):
        if (status := bump.status(repo.path)) and not status.run.pending_steps:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bump.apply(repo.path, kubernetes="v1.32.3", to="new", progress=interrupt_the_check)
    type(repo)(bump.status(repo.path).run.worktree).commit("mend", {"a/a.go": "package a\n"})
    result = bump.resume(repo.path)
    assert (result.status, result.run.built, repo.subjects("main..new")[-1]) == ("finished", True, "mend")
