"""Code that one side deletes and the other moves. Git takes both to have deleted it, and so the code stays."""

import pytest

from support.command import kfork


def differences(result):
    return [(found.path, found.kind) for found in result.proof.differences]


def start(*calls):
    return (
        "package p\n\nfunc Start() {\n" + "".join(f"\t{call}\n" for call in ("one()", "two()", *calls, "end()")) + "}\n"
    )


TELEMETRY = "sendTelemetry(userData, clusterName, accountID)"
MOVED = {"a.go": start("listen()"), "b.go": f"package p\n\nfunc Report() {{\n\t{TELEMETRY}\n}}\n"}


def test_a_deleted_line_that_upstream_moved_is_found_although_the_fork_also_edits_its_neighbour(repo):
    repo.diverge({"a.go": start("listen()", TELEMETRY)}, MOVED, {"a.go": start("listen()")})
    repo.commit("listen elsewhere", {"a.go": start("listenOn(port)")})
    assert differences(repo.apply()) == [("b.go", "revived")]


def test_a_deleted_line_that_upstream_moved_is_found_although_a_backport_brought_it(repo):
    repo.share({"a.go": "package p\n"})
    with repo.upstream():
        repo.commit("report (#7)", {"a.go": start("listen()", TELEMETRY)})
        repo.commit("move", MOVED)
    repo.commit("UPSTREAM: 7: report", {"a.go": start("listen()", TELEMETRY)})
    repo.commit("UPSTREAM: <carry>: do not report", {"a.go": start("listen()")})
    repo.edit("UPSTREAM: <carry>: other", "c.txt", {1: "fork"})
    assert differences(repo.apply()) == [("b.go", "revived")]


def loaders(*clouds):
    function = "\nfunc load{0}() {{\n\tconfig := read{0}Config(path)\n\tregister{0}Provider(config)\n}}\n"
    return "package p\n" + "".join(map(function.format, clouds))


def test_a_deleted_file_that_upstream_splits_is_found_in_each_part(repo):
    parts = {f"{cloud.lower()}.go": loaders(cloud) for cloud in ("Aws", "Azure", "Gce")}
    repo.diverge({"cloud.go": loaders("Aws", "Azure", "Gce")}, {"cloud.go": None} | parts, {"cloud.go": None})
    assert differences(repo.apply()) == [(path, "revived") for path in parts]


@pytest.mark.parametrize("by_upstream", [False, True])
def test_a_deleted_line_is_followed_if_its_file_was_renamed_before_it_moved(repo, by_upstream):
    whole = start("listen()", TELEMETRY) + loaders("Aws")
    rest = start("listen()") + loaders("Aws")
    repo.share({"a.go": whole})
    with repo.upstream():
        if by_upstream:
            repo.commit("rename", {"a.go": None, "x.go": whole})
        repo.commit("move", {"x.go" if by_upstream else "a.go": rest, "b.go": MOVED["b.go"]})
    if not by_upstream:
        repo.commit("rename", {"a.go": None, "x.go": whole})
    repo.commit("do not report", {"a.go" if by_upstream else "x.go": rest})
    assert differences(repo.apply()) == [("b.go", "revived")]


def test_a_deleted_marker_that_upstream_moved_is_found(repo):
    marker = "// +kubebuilder:rbac:groups=core,resources=secrets,verbs=list"
    moved = {"a.go": start(), "b.go": f"package p\n\n{marker}\nfunc Other() {{}}\n"}
    repo.diverge({"a.go": start(marker)}, moved, {"a.go": start()})
    assert differences(repo.apply()) == [("b.go", "revived")]


@pytest.mark.parametrize("path", ["a.go", "b.go", "new.txt"])
def test_a_deleted_line_is_found_although_upstream_moved_it_in_steps_and_reworded_it(repo, path):
    call = "sendTelemetry(userData)"
    repo.share({"a.go": start("listen()", call)})
    with repo.upstream():
        repo.commit("remove", {"a.go": start("listen()")})
        repo.commit("add", {path: start("listen()") + "\nfunc Report() {\n\tsendTelemetry(ctx, userData)\n}\n"})
    repo.commit("UPSTREAM: <carry>: do not report", {"a.go": start("listen()")})
    assert differences(repo.apply()) == [(path, "revived")]


def test_upstream_may_write_again_what_a_backport_of_its_own_commit_deleted(repo):
    repo.share({"a.go": start("listen()", TELEMETRY)})
    with repo.upstream():
        repo.commit("do not report (#7)", {"a.go": start("listen()")})
        repo.commit("report again", MOVED)
    repo.commit("UPSTREAM: 7: do not report", {"a.go": start("listen()")})
    assert repo.apply().status == "finished"


def test_a_name_that_many_files_have_is_no_sign_of_a_move(repo):
    call, users = "validate(request)", ("b.go", "c.go")
    repo.share({"a.go": start("listen()", call)} | dict.fromkeys(users, start(call)))
    with repo.upstream():
        repo.commit("remove", {"a.go": start("listen()")})
        repo.commit("add", dict.fromkeys((*users, "d.go"), start(call, "serve()")))
    repo.commit("UPSTREAM: <carry>: do not validate", {"a.go": start("listen()")})
    assert repo.apply().status == "finished"


def test_a_moved_deletion_is_found_although_a_dropped_patch_takes_it_back(repo):
    whole = start("listen()", TELEMETRY)
    repo.diverge({"a.go": whole}, MOVED, {"a.go": start("listen()")})
    repo.commit("UPSTREAM: <drop>: report in this release", {"a.go": whole})
    assert differences(repo.apply()) == [("b.go", "revived")]


def test_both_spellings_of_an_ending_are_one_kind_of_file(repo):
    line = "- run: hack/publish-to-upstream-registry.sh\n"
    old, new = ("".join(f"- run: make {word}{n} and more\n" for n in range(9)) + line for word in ("first", "second"))
    repo.diverge({"release.yml": old}, {"release.yml": None, "release.yaml": new}, {"release.yml": None})
    assert differences(repo.apply()) == [("release.yaml", "revived")]


@pytest.mark.parametrize(
    ("old", "new"),
    [("Dockerfile", "Dockerfile.base"), ("Makefile", "lib.mk"), ("a.yaml", "_helpers.tpl"), ("a.yaml", "a.yaml.tmpl")],
)
def test_a_deletion_is_followed_into_a_file_of_the_same_language(repo, old, new):
    rest, other, line = repo.show("HEAD", "a.txt"), repo.show("HEAD", "b.txt"), "send --telemetry\n"
    repo.diverge({old: rest + line, f"x/{new}": other}, {old: rest, f"x/{new}": other + line}, {old: rest})
    assert differences(repo.apply()) == [(f"x/{new}", "revived")]


PIN = "replace example.com/b => example.com/old/b v1.0.1\n"
MODULE = "module m\n\n{}go 1.22\n\nrequire example.com/a v1.0.0\n\nrequire example.com/b v1.3.0\n\n{}"


@pytest.mark.parametrize("by_upstream", [False, True])
@pytest.mark.parametrize(("place", "line"), [("go.mod", PIN), ("go.work", PIN), ("go.mod", "godebug tlsrsakex=1\n")])
def test_a_deleted_directive_is_found_wherever_the_other_side_has_moved_it(repo, place, line, by_upstream):
    deleted = {"go.mod": MODULE.format("", "")}
    moved = deleted | {place: MODULE.format("", line) if place == "go.mod" else f"go 1.22\n\nuse .\n\n{line}"}
    repo.diverge({"go.mod": MODULE.format(line, "")}, *((deleted, moved) if by_upstream else (moved, deleted)))
    assert differences(repo.apply()) == [(place, "revived")]


def test_a_deleted_replace_is_found_although_upstream_has_given_it_another_target(repo):
    moved = MODULE.format("", "replace example.com/b => example.com/older/b v1.3.0\n")
    repo.diverge({"go.mod": MODULE.format(PIN, "")}, {"go.mod": moved}, {"go.mod": MODULE.format("", "")})
    assert differences(repo.apply()) == [("go.mod", "revived")]


def test_the_forks_own_replace_is_no_moved_one(repo):
    own = MODULE.format("", "replace example.com/b => example.com/ours/b v1.3.1\n")
    repo.diverge({"go.mod": MODULE.format(PIN, "")}, {"go.mod": MODULE.format("", "")}, {"go.mod": own})
    assert repo.apply().status == "finished"


def test_upstream_may_pin_a_module_again_after_a_backported_removal(repo):
    repo.share({"go.mod": MODULE.format(PIN, "")})
    repo.commit("UPSTREAM: 5: unpin", {"go.mod": MODULE.format("", "")})
    with repo.upstream():
        repo.commit("unpin (#5)", {"go.mod": MODULE.format("", "")})
        repo.commit("pin", {"go.mod": MODULE.format("", PIN.replace("v1.0.1", "v1.0.2"))})
    assert repo.apply().status == "finished"


def test_the_backport_of_a_directives_deletion_is_not_present_if_the_target_moved_it(repo):
    line = "godebug tlsrsakex=1\n"
    repo.diverge(*({"go.mod": MODULE.format(*lines)} for lines in ((line, ""), ("", ""), ("", line))))
    assert kfork(repo.path, "backport", "v1.1.0", "--to=fork", "--offline").code == 1


def test_a_pin_that_the_fork_removed_and_wrote_anew_is_its_own(repo):
    repo.diverge({"go.mod": MODULE.format(PIN, "")}, *[{"go.mod": MODULE.format("", "")}] * 2)
    repo.commit("pin", {"go.mod": MODULE.format("", PIN.replace("v1.0.1", "v1.4.1"))})
    assert repo.apply().status == "finished"


def test_a_deleted_directive_is_followed_through_the_forks_rename(repo):
    more = "".join(f"require example.com/m{n} v1.0.0\n" for n in range(9)) + "\n"
    base, moved, deleted = (MODULE.format(first, more + last) for first, last in ((PIN, ""), ("", PIN), ("", "")))
    repo.diverge({"s/go.mod": base}, {"s/go.mod": moved}, {"s/go.mod": deleted})
    repo.commit("rename", {"s/go.mod": None, "t/go.mod": deleted})
    assert differences(repo.apply()) == [("t/go.mod", "revived")]


def test_a_deleted_line_is_followed_in_a_vendor_folder_that_is_not_gos(repo):
    moved = {f"web/vendor/{name}.js": MOVED[f"{name}.go"] for name in "ab"}
    repo.diverge({"web/vendor/a.js": start("listen()", TELEMETRY)}, moved, {"web/vendor/a.js": start("listen()")})
    assert differences(repo.apply()) == [("web/vendor/b.js", "revived")]


def test_a_deleted_rule_for_all_owners_is_no_comment(repo):
    rule = "* @upstream/maintainers\n"
    moved = {"CODEOWNERS": None, ".github/CODEOWNERS": rule + "/docs/ @upstream/docs-team\n/api/ @upstream/reviewers\n"}
    repo.diverge({"CODEOWNERS": rule}, moved, {"CODEOWNERS": None})
    assert differences(repo.apply()) == [(".github/CODEOWNERS", "revived")]


def go_file(imports, *functions):
    listed = "".join(f'\t"{path}"\n' for path in imports)
    return f"package p\n\nimport (\n{listed})\n" + "".join(f"\nfunc {function}\n" for function in functions)


PRINT, TOKEN = "show() {\n\tfmt.Println()\n}", "token(b []byte) {\n\trand.Read(b)\n}"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("moved", [TOKEN, TOKEN.replace("rand.", "_, _ = rand.")])
def test_a_replaced_import_is_followed_to_the_code_that_uses_it(repo, order, moved):
    split = {"a.go": go_file(["fmt"], PRINT), "b.go": go_file(["math/rand"], moved)}
    swapped = {"a.go": go_file(["crypto/rand", "fmt"], PRINT, TOKEN), "CHANGELOG": "safer tokens\n"}
    repo.diverge({"a.go": go_file(["fmt", "math/rand"], PRINT, TOKEN)}, *(split, swapped)[::order])
    assert ("b.go", "revived") in differences(repo.apply())


def test_new_code_may_use_a_package_that_the_fork_replaced_in_code_which_is_gone(repo):
    other = {"a.go": go_file(["fmt"], PRINT), "b.go": go_file(["math/rand"], "roll() int {\n\treturn rand.Intn(6)\n}")}
    swapped = {"a.go": go_file(["crypto/rand", "fmt"], PRINT, TOKEN), "CHANGELOG": "safer tokens\n"}
    repo.diverge({"a.go": go_file(["fmt", "math/rand"], PRINT, TOKEN)}, other, swapped)
    assert repo.apply().status == "finished"


def test_a_replaced_import_is_followed_although_the_same_use_also_stays(repo):
    other = TOKEN.replace("token", "salt")
    split = {"a.go": go_file(["math/rand"], other), "b.go": go_file(["math/rand"], TOKEN)}
    base, swapped = ({"a.go": go_file([path], other, TOKEN)} for path in ("math/rand", "crypto/rand"))
    repo.diverge(base, split, swapped)
    assert differences(repo.apply()) == [("b.go", "revived")]


def test_upstream_may_move_another_function_that_has_the_deleted_line(repo):
    def go(*names, without=""):
        call = "\tmetrics.RecordRequest(ctx)\n"
        bodies = (f"\nfunc {n}() {{\n\tstart{n}()\n{call * (n != without)}\tend{n}()\n\tlog{n}()\n}}\n" for n in names)
        return "package p\n" + "".join(bodies)

    repo.diverge({"a.go": go("A", "B")}, {"a.go": go("A"), "b.go": go("B")}, {"a.go": go("A", "B", without="A")})
    assert (repo.apply().status, repo.show("new", "a.go")) == ("finished", go("A", without="A"))


def test_a_deleted_build_constraint_is_found_where_upstream_has_moved_it(repo):
    licence, constraint = "// Copyright\n// one\n// two\n\n", "//go:build linux\n\n"
    repo.diverge(*({"a.go": f"{top}package p\n"} for top in (licence + constraint, constraint + licence, licence)))
    assert differences(repo.apply()) == [("a.go", "revived")]
