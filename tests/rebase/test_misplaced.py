"""Git's clean merge may put a change in a new block or a renamed file that only looks like its own."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo, resolve


def handlers(*names):
    """Alike functions. After a name, + adds a check, and * adds a parameter."""

    def function(name):
        bare, check, options = name.rstrip("+*"), "\tmustBeAdmin(user)\n" * ("+" in name), "o, " * ("*" in name)
        return (
            f"\nfunc (s *Server) {bare}({options}w, r Stream) {{\n\tctx := r.Context()\n\tuser := userFrom(ctx)\n"
            f"\tlog.Info(user)\n{check}\tdefer r.Close()\n\tbody := read(r)\n\ts.do{bare}({options}ctx, body)\n}}\n"
        )

    return "package p\n" + "".join(map(function, names))


def settings(name):
    """The lines of a container, in which + turns a setting off and * is a newer image."""
    image, privileged = f"{name.rstrip('+*')}:{1 + ('*' in name)}", "+" not in name
    return f"  image: {image}\n  security:\n    user: 0\n    privileged: {privileged}\n    ro: true\n  pull: Always\n"


def containers(*names):
    return "containers:\n" + "".join(f"- name: {name.rstrip('+*')}\n{settings(name)}" for name in names)


def documents(*names):
    return "".join(f"---\nkind: Pod\nmetadata:\n  name: {name.rstrip('+*')}\nspec:\n{settings(name)}" for name in names)


def bare_documents(*names):
    return documents(*names).removeprefix("---\n")


def signatures(*names):
    """Alike functions. After a name, + adds a parameter and a check, and * changes an early statement."""

    def function(name):
        bare, is_checked = name.rstrip("+*"), "+" in name
        early = f"begin()\n\tcount{bare}({'ctx' * ('*' in name)})\n\tuser := userFrom(ctx)\n\tlog.Info(user)"
        late = "mustBeAdmin(user)\n\t" * is_checked + "defer r.Close()\n\tbody := read(r)\n\trespond(w, body)"
        return f"\nfunc {bare}({'cluster, ' * is_checked}w, r Stream) {{\n\t{early}\n\t{late}\n}}\n"

    return "package p\n" + "".join(map(function, names))


def labelled(*names):
    return (
        documents(*names).replace("metadata:\n", "metadata:\n  labels:\n    name: app\n").replace("---", "--- # a pod")
    )


def templates(*names):
    return containers(*names).replace("  security:", "{{- if .secure }}\n  security:")


def markers(*names):
    """Alike types. After a name, + lowers a limit that only a comment holds."""
    text = "\ntype {0} struct {{\n\t{2} int\n\tMeta\n\tName string\n\t// +max={1}\n\tSize int\n\tKind string\n}}\n"
    entries = ((name.rstrip("+*"), 5 if "+" in name else 100, name.rstrip("+").replace("*", "New")) for name in names)
    return "package p\n" + "".join(text.format(*entry) for entry in entries)


def reordered(*names):
    """Alike functions. After a name, + swaps two statements."""
    log, close = "\tlog.Info(user)\n", "\tdefer r.Close()\n"
    return handlers(*names).replace(f"{log}\tmustBeAdmin(user)\n{close}", close + log)


# The base, the side that adds a block, the side that changes one, and the right result.
NEW_BLOCKS = {
    "function": (handlers, "Get Delete", "Get List Delete*", "Get Delete+", "Get List Delete*+"),
    "list entry": (containers, "api", "api* agent", "api+", "api*+ agent"),
    "document": (documents, "api", "api* agent", "api+", "api*+ agent"),
    "changed heading": (signatures, "Delete", "Delete* List", "Delete+", "Delete*+ List"),
    "labelled document": (labelled, "api", "api* agent", "api+", "api*+ agent"),
    "first document": (bare_documents, "api", "api* agent", "api+", "api*+ agent"),
    "sorted documents": (documents, "web db api", "api db web", "web db api+", "api+ db web"),
    "template": (templates, "api", "api* agent", "api+", "api*+ agent"),
    "marker": (markers, "Pool", "Pool* Group", "Pool+", "Pool*+ Group"),
    "order": (reordered, "Get Delete", "Get List Delete*", "Get Delete+", "Get List Delete*+"),
}


def diverge(repo, case, *, is_upstreams=False):
    """Make the history of a case, and return the right file."""
    make, *names = NEW_BLOCKS[case]
    base, adding, changing, right = ({"a.txt": make(*one.split())} for one in names)
    repo.diverge(base, *((changing, adding) if is_upstreams else (adding, changing)))
    assert repo.show(repo.git("merge-tree", "v1.1.0", "fork"), "a.txt") != right["a.txt"]
    return right


def differences(result):
    return [(found.path, found.kind) for found in result.proof.differences]


@pytest.mark.parametrize("is_upstreams", [False, True])
@pytest.mark.parametrize("case", NEW_BLOCKS)
def test_a_change_in_a_new_alike_block_stops_until_it_is_moved(repo, case, is_upstreams):
    right = diverge(repo, case, is_upstreams=is_upstreams)
    result = repo.apply()
    assert differences(result) == [("a.txt", "misplaced")]
    Repo(result.worktree).commit("Move the change", right)
    assert rebase.resume(repo.path).status == "finished"


def test_a_backport_stops_too(repo):
    diverge(repo, "function")
    assert kfork(repo.path, "backport", "fork", "--to", "upstream", "--name", "new").code == 1
    assert not repo.git("branch", "--list", "new")


def test_the_audit_finds_it_in_gits_rebase_and_not_in_a_right_one(repo):
    right = diverge(repo, "function")
    repo.git("switch", "--create", "new")
    repo.git("rebase", "v1.1.0")
    assert [patch.fate for patch in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").patches] == ["lost"]
    repo.commit("Move the change", right)
    assert "lost" not in [patch.fate for patch in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").patches]


def test_a_block_that_a_dropped_backport_made_is_followed(repo):
    repo.share({"a.go": handlers("Get")})
    with repo.upstream():
        repo.commit("add Delete (#7)", {"a.go": handlers("Get", "Delete")})
        repo.commit("add List", {"a.go": handlers("Get", "List", "Delete*")})
    repo.commit("UPSTREAM: 7: add Delete", {"a.go": handlers("Get", "Delete")})
    repo.commit("UPSTREAM: <carry>: check", {"a.go": handlers("Get", "Delete+")})
    assert differences(repo.apply()) == [("a.go", "misplaced")]


@pytest.mark.parametrize("name", ["a.go", "renamed.go"])
def test_upstreams_fix_to_a_backported_block_is_followed(repo, name):
    repo.share({"a.go": handlers("Get")})
    with repo.upstream():
        repo.commit("add Delete (#7)", {"a.go": handlers("Get", "Delete")})
        repo.commit("check", {"a.go": None} | {name: handlers("Get", "Delete+")})
    repo.commit("UPSTREAM: 7: add Delete", {"a.go": handlers("Get", "Delete")})
    repo.commit("UPSTREAM: <carry>: add List", {"a.go": handlers("Get", "List", "Delete*")})
    assert (name, "misplaced") in differences(repo.apply())


def test_a_recorded_edit_of_another_file_is_followed(repo):
    repo.diverge({"a.txt": "base\n", "a.go": handlers("Get", "Delete")}, {"a.txt": "upstream\n"}, {"a.txt": "fork\n"})
    stop = repo.apply()
    resolve(stop, "a.go", handlers("Get", "Delete+"))
    resolve(stop)
    assert rebase.resume(repo.path).status == "finished"
    with repo.upstream("v1.2.0"):
        repo.commit("add List", {"a.go": handlers("Get", "List", "Delete*")})
    assert differences(repo.apply("v1.2.0", "newer")) == [("a.go", "misplaced")]


def test_a_block_that_moved_to_another_file_is_followed(repo):
    upstream = {"a.go": handlers("Get", "List"), "delete.go": handlers("Delete")}
    repo.diverge({"a.go": handlers("Get", "Delete")}, upstream, {"a.go": handlers("Get", "Delete+")})
    assert differences(repo.apply()) == [("a.go", "misplaced")]


def test_a_change_in_a_block_with_a_wholly_other_name_stops(repo):
    repo.diverge(*({"a.go": handlers("Get", name)} for name in ("Delete", "List", "Delete+")))
    assert differences(repo.apply()) == [("a.go", "misplaced")]


def test_a_change_that_only_the_block_in_its_place_has_is_not_present(repo):
    repo.share({"a.go": handlers("Get", "List+"), "delete.go": handlers("Delete")})
    repo.commit("reorganise", {"a.go": handlers("Get", "Delete"), "list.go": handlers("List+"), "delete.go": None})
    repo.commit("check", {"a.go": handlers("Get", "Delete+")})
    assert kfork(repo.path, "backport", "fork", "--to", "upstream", "--name", "new").code == 1


WRAPPED = handlers("Delete").replace(
    "Delete(w", "Delete(w, r Stream) {\n\ts.remove(w, r)\n}\n\nfunc (s *Server) remove(w", 1
)


@pytest.mark.parametrize(
    "upstream",
    [
        handlers("Delete*"),
        handlers("DeleteObject"),
        WRAPPED,
        handlers("Delete") + "\nfunc Other() {\n\tlog.Info(user)\n}\n",
    ],
    ids=["new parameter", "renamed", "wrapped", "unlike neighbour"],
)
def test_a_change_may_follow_its_code(repo, upstream):
    repo.diverge({"a.go": handlers("Delete")}, {"a.go": upstream}, {"a.go": handlers("Delete+")})
    assert repo.apply().status == "finished"
    assert repo.show("new", "a.go").count("mustBeAdmin") == 1


LISTING = "kind: Kustomization\nresources:\n- deployment.yaml\n- service.yaml\n"


def component(folder, name):
    return {f"{folder}/kustomization.yaml": LISTING, f"{folder}/deployment.yaml": f"name: {name}\nimage: {name}\n"}


def rename_alike_folders(repo, patched, renamed):
    """Have upstream delete the folders `a` and `b`, and add those that are `renamed`, while the fork edits some."""
    base = component("a", "a") | component("b", "b")
    upstream = dict.fromkeys(base)
    for old, new in renamed.items():
        upstream |= component(new, old)
    repo.diverge(base, upstream, {f"{folder}/kustomization.yaml": f"{LISTING}- policy.yaml\n" for folder in patched})
    return repo.apply()


@pytest.mark.parametrize(
    ("patched", "renamed", "wrong"),
    [("b", {"a": "y", "b": "x"}, "y"), ("a", {"b": "x"}, "x")],
    ids=["renamed", "deleted"],
)
def test_a_change_in_an_alike_file_stops(repo, patched, renamed, wrong):
    assert differences(rename_alike_folders(repo, patched, renamed)) == [(f"{wrong}/kustomization.yaml", "misplaced")]


@pytest.mark.parametrize(("patched", "right"), [("b", "y"), ("ab", "xy")])
def test_a_change_in_the_right_one_of_two_alike_files_does_not(repo, patched, right):
    assert rename_alike_folders(repo, patched, {"a": "x", "b": "y"}).status == "finished"
    assert [folder for folder in "xy" if "policy" in repo.show("new", f"{folder}/kustomization.yaml")] == [*right]


def test_a_change_in_a_new_file_that_is_more_like_the_old_one_than_its_successor_stops(repo):
    base = component("b", "b")
    upstream = dict.fromkeys(base) | component("a", "a") | component("z", "b")
    upstream["z/kustomization.yaml"] = f"namespace: z\n{LISTING}"
    repo.diverge(base, upstream, {"b/kustomization.yaml": f"{LISTING}- policy.yaml\n"})
    assert differences(repo.apply()) == [("a/kustomization.yaml", "misplaced")]


def test_an_assignment_to_a_name_does_not_name_its_block(repo):
    text = "switch kind {{\ncase pod:\n\tname = {}\n\tlock()\n\tflush()\n\tnotify({})\n}}\n"
    repo.diverge(*({"a.go": text.format(*side)} for side in (("pod.Name", ""), ("key(p)", ""), ("pod.Name", "all"))))
    assert repo.apply().status == "finished"


def gates(*names, on="", stages=1):
    entries = (
        f'\t"{name}": {{\n'
        + '\t\t{Version: "1.30", Default: false},\n' * (stages - 1)
        + f'\t\t{{Version: "1.31", Default: {str(name == on).lower()}}},\n\t}},\n\n'
        for name in names
    )
    return {"gates.go": f"package p\n\nvar gates = map[string][]spec{{\n{''.join(entries)}}}\n"}


@pytest.mark.parametrize(("stages", "status"), [(1, "conflict"), (2, "unproven")])
@pytest.mark.parametrize("upstream", [("Any", "Crash", "Dynamic"), ("Any", "Birch", "Crash")], ids=["next", "new"])
def test_a_change_to_a_removed_entry_of_a_map_goes_into_no_other(repo, upstream, stages, status):
    base = ("Any", "Bound", "Crash")
    repo.diverge(gates(*base, stages=stages), gates(*upstream, stages=stages), gates(*base, on="Bound", stages=stages))
    assert repo.apply().status == status


def test_another_entry_with_the_change_does_not_make_it_present(repo):
    repo.diverge(
        *(
            gates("Any", name, "Zones", on=on, stages=2)
            for name, on in (("Crash", ""), ("Bound", "Bound"), ("Crash", "Crash"))
        )
    )
    assert kfork(repo.path, "backport", "fork", "--to=upstream", "--offline").code == 1


def test_a_marker_of_a_removed_field_goes_to_no_other(repo):
    def fields(*names, required=""):
        lines = (f"\t// +{'required' if name == required else 'optional'}\n\t{name} string\n" for name in names)
        return {"a.go": f"package p\n\ntype T struct {{\n{''.join(lines)}}}\n"}

    base = ("Host", "Path", "User")
    repo.diverge(fields(*base), fields("Host", "User", "Zone"), fields(*base, required="Path"))
    assert repo.apply().status == "conflict"


def test_a_stage_without_a_name_is_known_by_its_image(repo):
    stage = 'WORKDIR /\nCOPY --from=build /out/manager /manager\nUSER 0\nENTRYPOINT ["/manager"]\n'
    base = f"FROM golang AS build\nRUN make\n\nFROM example.com/static\n{stage}"
    edited = stage.replace("COPY", "COPY --chmod=755").replace('"]', '", "serve"]')
    upstream = f"FROM golang AS build\nRUN make\n\nFROM busybox AS debug\n{stage}\nFROM example.com/static\n{edited}"
    repo.diverge(*({"Dockerfile": text} for text in (base, upstream, base.replace("USER 0", "USER 65532"))))
    assert repo.apply().proof.unexplained == ["Dockerfile"]


def go_file(text):
    return {"a.go": f"package p\n\n{text}"}


# What comes above the block, its first line with a place for its name, and what comes below it.
NAMED_BLOCKS = {
    "entry": ("var m = map[string][]spec{\n", '\t"NAME": {\n', "\t},\n}\n"),
    "case": ("func f() {\n\tswitch verb {\n", '\tcase "NAME":\n', "\t}\n}\n"),
}


@pytest.mark.parametrize(("name", "status"), [("watch", "unproven"), ("delete all", "finished")])
@pytest.mark.parametrize("kind", NAMED_BLOCKS)
def test_a_change_may_follow_a_blocks_new_name_but_not_go_into_the_block_in_its_place(repo, kind, name, status):
    above, heading, below = NAMED_BLOCKS[kind]

    def version(name, first, last):
        lines = (f"\t\t{call}{',' * (kind == 'entry')}\n" for call in (first, "load(request)", last))
        return go_file(above + heading.replace("NAME", name) + "".join(lines) + below)

    base, fork = (version("delete", "since(1)", last) for last in ("allow(true)", "allow(false)"))
    repo.diverge(base, version(name, "since(2)", "allow(true)"), fork)
    assert repo.apply().status == status


@pytest.mark.parametrize(("name", "status"), [("Ports", "unproven"), ("AccessTokens", "finished")])
def test_a_marker_may_follow_a_fields_new_name_but_not_go_to_the_field_in_its_place(repo, name, status):
    def version(name, marker=""):
        return go_file(
            f"type T struct {{\n\tHost string\n\n{marker}\t// +optional\n\t// +listType=set\n\t{name} []string\n}}\n"
        )

    repo.diverge(version("Tokens"), version(name), version("Tokens", "\t// +kubebuilder:validation:MaxItems=1\n"))
    assert repo.apply().status == status


def test_a_line_that_is_added_to_an_entry_goes_into_none_that_has_taken_its_place(repo):
    def version(name, *specs):
        return go_file(
            f'var m = map[string][]spec{{\n\t"{name}": {{\n' + "".join(f"\t\t{one},\n" for one in specs) + "\t},\n}\n"
        )

    repo.diverge(version("Crash", "alpha(1)"), version("Topology", "alpha(2)"), version("Crash", "alpha(1)", "on()"))
    assert repo.apply().status == "conflict"


def test_the_values_of_alike_cases_may_become_constants(repo):
    def version(*names, first="allow(true)"):
        calls = zip(names, (first, "allow(true)"), strict=True)
        cases = (
            f"\tcase {name}:\n\t\tload(request)\n\t\tcheck(request)\n\t\t{call}\n\t\tlog()\n" for name, call in calls
        )
        return go_file(f"func f() {{\n\tswitch kind {{\n{''.join(cases)}\t}}\n}}\n")

    strings = '"pods"', '"nodes"'
    repo.diverge(version(*strings), version("ResourcePods", "ResourceNodes"), version(*strings, first="allow(false)"))
    assert repo.apply().status == "finished"
