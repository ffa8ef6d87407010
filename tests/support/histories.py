"""Random forks whose right result is known without git and without kfork.

A tree is a set of slots, each holding a value: some lines of a file, a file's path, or a module's version. A commit
changes slots. That makes it plain what a rebase should give for each slot, and lets `git fast-import` write it all.
"""

import base64
import hashlib
import random
import subprocess
import zipfile
from typing import NamedTuple

from support.repos import Repo

FILES = ("api", "auth", "cache")
SLOTS_PER_FILE = 8
MODULES = ("lib", "other")
VERSIONS = ("v1.0.0", "v1.1.0", "v1.2.0", "v1.3.0")
# The slot of a line of vendored code that the fork may edit by hand.
HAND_EDIT = ("edit", "lib")


class Commit(NamedTuple):
    mark: int
    message: str
    # The old and the new value of each slot that it changes.
    changes: dict


def module_files(name, version):
    code = f'package {name}\n\nconst Open = true\n\n// One.\n// Two.\n\nconst Version = "{version}"\n'
    return {"go.mod": f"module example.com/{name}\n\ngo 1.22\n", f"{name}.go": code}


def write_proxy(folder):
    """Write a Go module proxy that serves every version of the modules."""
    for name in MODULES:
        versions = folder / f"example.com/{name}/@v"
        versions.mkdir(parents=True)
        for version in VERSIONS:
            files = module_files(name, version)
            (versions / f"{version}.mod").write_text(files["go.mod"])
            (versions / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
            with zipfile.ZipFile(versions / f"{version}.zip", "w") as archive:
                for path, text in files.items():
                    archive.writestr(f"example.com/{name}@{version}/{path}", text)


def _checksum(files):
    listing = "".join(f"{hashlib.sha256(text.encode()).hexdigest()}  {path}\n" for path, text in sorted(files.items()))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def _vendored(state):
    """Return the files that `go mod tidy` and `go mod vendor` write, with the hand edit."""
    files = {"go.mod": "module m\n\ngo 1.22\n\nrequire (\n", "go.sum": "", "vendor/modules.txt": ""}
    for name in MODULES:
        module, version = f"example.com/{name}", state["version", name]
        own = module_files(name, version)
        files["go.mod"] += f"\t{module} {version}\n"
        files["go.sum"] += f"{module} {version} {_checksum({f'{module}@{version}/{p}': t for p, t in own.items()})}\n"
        files["go.sum"] += f"{module} {version}/go.mod {_checksum({'go.mod': own['go.mod']})}\n"
        files["vendor/modules.txt"] += f"# {module} {version}\n## explicit; go 1.22\n{module}\n"
        files[f"vendor/{module}/{name}.go"] = own[f"{name}.go"].replace("true", state.get(("edit", name), "true"))
    files["go.mod"] += ")\n"
    files["m.go"] = 'package m\n\nimport (\n\t_ "example.com/lib"\n\t_ "example.com/other"\n)\n'
    return files


def render(state):
    """Return the files of a tree, by path."""
    files = _vendored(state) if ("version", "lib") in state else {}
    for name in FILES:
        text = f"The {name} file.\n"
        for number in range(SLOTS_PER_FILE):
            text += "".join(f"{line}\n" for line in state["lines", name, number])
            # Two slots touch, so that git sees a conflict between changes that have nothing to do with each other.
            text += "".join(f"fixed text {part} after {name} {number}\n" for part in range(3 if number else 0))
        for slot in (("path", name), ("copy", name)):
            if state.get(slot):
                files[state[slot]] = text
    files |= {slot[1]: text for slot, text in state.items() if slot[0] == "file" and text}
    return files


class Branch:
    """A line of development, with the commits that it has made and every value that each slot has had."""

    def __init__(self, history, name, state, tip):
        self.history, self.name, self.state, self.tip = history, name, dict(state), tip
        self.commits = []
        self.held = set(state.items())

    def fork(self):
        side = Branch(self.history, "side", self.state, self.tip)
        side.held = self.held
        return side

    def fits(self, changes):
        return all(self.state.get(slot) == old for slot, (old, _) in changes.items())

    def commit(self, message, values, merged=None):
        changes = {slot: (self.state.get(slot), new) for slot, new in values.items() if self.state.get(slot) != new}
        self.state |= values
        self.held |= values.items()
        self.tip = self.history.write(self.name, message, self.state, self.tip, merged)
        commit = Commit(self.tip, message, changes)
        if merged is None:
            self.commits.append(commit)
        return commit

    def merge(self, side, message, extra=None):
        values = {slot: side.state[slot] for commit in side.commits for slot in commit.changes}
        self.commits += side.commits
        return self.commit(message, values | (extra or {}), side.tip)


def new_values(changes):
    return {slot: new for slot, (_, new) in changes.items()}


def undoing(changes):
    return {slot: (new, old) for slot, (old, new) in changes.items()}


class History:
    """An upstream with the tags v1.0.0 and v1.1.0, and a fork of the first, drawn from a seed."""

    def __init__(self, path, seed, *, vendoring=False):
        self.rng = random.Random(seed)
        self.repo = Repo(path)
        self._stream = []
        self._marks = self._number = 0
        self._pull_of = {}
        # The slots that only a patch which is tagged drop has changed.
        self._dropped = set()
        self.base = {("path", name): f"pkg/{name}.txt" for name in FILES}
        self.base |= {("lines", name, n): (f"{name} does {n}",) for name in FILES for n in range(SLOTS_PER_FILE)}
        if vendoring:
            self.base |= {("version", name): VERSIONS[0] for name in MODULES} | {HAND_EDIT: "true"}
        root = self.write("upstream", "base", self.base, None)
        self.upstream, self.fork = (Branch(self, name, self.base, root) for name in ("upstream", "fork"))
        slots = [slot for slot in self.base if slot[0] == "lines"]
        self.rng.shuffle(slots)
        # The two sides mostly keep to slots of their own, so that most rebases need no person.
        self._slots = {"upstream": slots[:10], "fork": slots[10:]}

        subprocess.run(["git", "init", "--quiet", "--template=", "--initial-branch=fork", path], check=True)
        self._ids = {}
        self._draw_upstream()
        self._import(f"reset refs/tags/v1.0.0\nfrom :{root}\nreset refs/tags/v1.1.0\nfrom :{self.upstream.tip}\n")
        self._draw_fork()
        self._import("")

    def write(self, branch, message, state, parent, merged=None):
        self._marks += 1
        person = f"Author <author@example.com> {1_700_000_000 + self._marks} +0000"
        text = f"commit refs/heads/{branch}\nmark :{self._marks}\ncommitter {person}\ndata <<END\n{message}\nEND\n"
        text += "".join(f"{word} :{mark}\n" for word, mark in (("from", parent), ("merge", merged)) if mark)
        text += "deleteall\n"
        text += "".join(f"M 644 inline {path}\ndata <<END\n{body}END\n" for path, body in render(state).items())
        self._stream.append(text)
        return self._marks

    def _import(self, ending):
        marks = self.repo.path / ".git/marks"
        options = ("--quiet", "--force", f"--import-marks-if-exists={marks}", f"--export-marks={marks}")
        self.repo.raw("fast-import", *options, stdin=("".join(self._stream) + ending).encode())
        self._stream.clear()
        self._ids = {int(mark[1:]): commit for mark, commit in map(str.split, marks.read_text().splitlines())}

    def _id(self, commit):
        if commit.mark not in self._ids:
            self._import("")
        return self._ids[commit.mark]

    def _lines(self):
        """Return new content for a slot. Some has lines that other slots have too, and some has none."""
        self._number += 1
        own = f"change number {self._number}"
        shapes = [(own,), (f"if {own} {{", "\treturn err", "}"), (own, "", f"more of {own}"), ()]
        return self.rng.choices(shapes, [6, 4, 2, 1])[0]

    def _edits(self, side):
        pool = self._slots[side if self.rng.random() < 0.96 else self.rng.choice(["upstream", "fork"])]
        slots = self.rng.sample([slot for slot in pool if slot not in self._dropped], self.rng.randint(1, 2))
        return {slot: self._lines() for slot in slots}

    def _new_file(self, folder):
        self._number += 1
        return {("file", f"{folder}/{self._number}.txt"): "".join(f"file {self._number}: {n}\n" for n in range(5))}

    def _bump(self, branch, names):
        slot = ("version", self.rng.choice(names))
        return {slot: VERSIONS[min(VERSIONS.index(branch.state[slot]) + 1, len(VERSIONS) - 1)]}

    def _draw_upstream(self):
        rng, upstream = self.rng, self.upstream
        for number in range(1, rng.randint(3, 9)):
            kind = rng.choices(["edit", "add", "rework", "revert", "rename", "bump"], [6, 1, 2, 2, 1, 3])[0]
            earlier = rng.choice(upstream.commits) if upstream.commits else None
            if kind == "revert" and earlier and upstream.fits(undoing(earlier.changes)):
                cited = rng.choice([self._id(earlier), self._id(earlier)[:9], None])
                message = f"Back out a change\n\nThis reverts commit {cited}." if cited else "Think again"
                upstream.commit(message, new_values(undoing(earlier.changes)))
            elif kind == "rework" and earlier:
                upstream.commit("Rework", {slot: self._lines() for slot in earlier.changes if slot[0] == "lines"})
            elif kind == "rename":
                name = rng.choice(FILES[:2])
                upstream.commit("Move a file", {("path", name): f"pkg/{name}-{number}.txt"})
            elif kind == "bump" and HAND_EDIT in self.base:
                self._merge_pull_request(number, self._bump(upstream, MODULES))
            else:
                self._merge_pull_request(number, self._new_file("new") if kind == "add" else self._edits("upstream"))

    def _merge_pull_request(self, number, values):
        if self.rng.random() < 0.5:
            commit = self.upstream.commit(f"Fix {number} (#{number})", values)
        else:
            side = self.upstream.fork()
            commit = side.commit(f"Fix {number}", values)
            self.upstream.merge(side, f"Merge pull request #{number} from someone/fix")
        self._pull_of[commit.mark] = number

    def _draw_fork(self):
        weights = {
            self._carry: 4,
            self._backport: 6,
            self._revert: 2,
            self._pull_requests: 2,
            self._fixup: 1,
            self._drop: 1,
            self._drop_beside_a_carry: 2,
            self._move: 1,
            self._vendor: 4 if HAND_EDIT in self.base else 0,
        }
        self._carry()
        for step in self.rng.choices(list(weights), list(weights.values()), k=self.rng.randint(2, 9)):
            step()

    def _carry(self):
        values = self._edits("fork") if self.rng.random() < 0.8 else self._new_file("own")
        self.fork.commit(f"UPSTREAM: <carry>: feature {self._number}", values)

    def _backport(self):
        """Pick one of upstream's commits, alone or squashed into a carry, and saying so in any way or in none."""
        fitting = [c for c in self.upstream.commits if c.changes and self.fork.fits(c.changes) and self._is_free(c)]
        fitting = [commit for commit in fitting if not any(slot[0] == "path" for slot in commit.changes)]
        if not fitting:
            return
        commit = self.rng.choice(fitting)
        values = new_values(commit.changes)
        trailer = f"\n\n(cherry picked from commit {self._id(commit)})"
        messages = [f"Pick a fix{trailer}", f"Fix it as upstream does, {commit.mark}"]
        messages += [f"UPSTREAM: {self._pull_of[commit.mark]}: fix"] * 2 if commit.mark in self._pull_of else []
        if self.rng.random() < 0.15:
            self.fork.commit(f"UPSTREAM: <carry>: squashed {self._number}{trailer}", self._edits("fork") | values)
        else:
            self.fork.commit(self.rng.choice(messages), values)

    def _is_free(self, commit):
        return self._dropped.isdisjoint(commit.changes)

    def _revert(self):
        commit = self.rng.choice(self.fork.commits)
        moves = any(slot[0] in ("path", "copy") for slot in commit.changes)
        if self.fork.fits(undoing(commit.changes)) and self._is_free(commit) and not moves:
            extra = self._edits("fork") if self.rng.random() < 0.3 else {}
            self.fork.commit(f"Revert commit {commit.mark}", extra | new_values(undoing(commit.changes)))

    def _pull_requests(self):
        """Merge two parallel pull requests that repeat one change. A merge may change something by hand, too."""
        repeated = self._edits("fork")
        sides = [self.fork.fork(), self.fork.fork()]
        for side in sides:
            if self.rng.random() < 0.5:
                side.commit(f"UPSTREAM: <carry>: own part {self._number}", self._new_file("own"))
            side.commit("UPSTREAM: <carry>: unblock CI", repeated)
        for side in sides:
            extra = self._new_file("merged") if self.rng.random() < 0.15 else None
            self.fork.merge(side, f"Merge pull request #{100 + side.tip} from us/branch", extra)

    def _fixup(self):
        target = self.rng.choice(self.fork.commits)
        if target.message.startswith("UPSTREAM: <carry>: feature"):
            self.fork.commit(f"fixup! {target.message}", self._edits("fork"))

    def _unused_slots(self):
        changed = {slot for branch in (self.fork, self.upstream) for c in branch.commits for slot in c.changes}
        return [slot for slot in self._slots["fork"] if slot not in changed]

    def _drop(self):
        values = self._new_file("temporary") | {slot: self._lines() for slot in self._unused_slots()[:1]}
        self._dropped |= values.keys()
        self.fork.commit("UPSTREAM: <drop>: temporary", values)

    def _drop_beside_a_carry(self):
        """Merge a drop and a parallel carry that share a change. Their file may move at any time."""
        rng = self.rng
        # The slots of the file that the fork may move come first.
        unused = sorted(self._unused_slots(), key=lambda slot: slot[1] != FILES[2])[:3]
        if len(unused) < 3 or len(self._dropped) > 4:
            return
        shared, temporary, own = ({slot: self._lines()} for slot in rng.sample(unused, 3))
        self._dropped |= temporary.keys()
        moved = {("path", FILES[2]): f"fork/{FILES[2]}-{self._marks}.txt"}
        when = rng.choice(["never", "never", "on a side", "in the merge", "later"])
        patches = [
            ("UPSTREAM: <drop>: hacks", shared | temporary),
            (f"UPSTREAM: <carry>: needed {self._number}", shared | rng.choice([{}, own])),
        ]
        rng.shuffle(patches)
        sides = [self.fork, self.fork.fork()]
        mover = rng.choice(sides)
        for side, patch in zip(sides, patches, strict=True):
            if when == "on a side" and side is mover:
                side.commit("UPSTREAM: <carry>: move a file", moved)
            side.commit(*patch)
        self.fork.merge(sides[1], "Merge a branch", moved if when == "in the merge" else None)
        if when == "later":
            self.fork.commit("UPSTREAM: <carry>: move a file", moved)

    def _move(self):
        """Move the one file that upstream never moves, in one commit or as a copy and then a deletion."""
        name, path = FILES[2], f"fork/{FILES[2]}-{self._marks}.txt"
        if self.rng.random() < 0.5:
            self.fork.commit("UPSTREAM: <carry>: copy a file", {("copy", name): path})
        self.fork.commit("UPSTREAM: <carry>: move a file", {("path", name): path, ("copy", name): None})

    def _vendor(self):
        values = self._bump(self.fork, MODULES) if self.rng.random() < 0.7 else {}
        values |= {HAND_EDIT: "false"} if not values or self.rng.random() < 0.2 else {}
        self.fork.commit(f"UPSTREAM: <carry>: dependencies {self._marks}", values)

    def right_values(self, slot):
        """Return the values that a slot may have after the rebase. There is none if only a person can choose."""
        base, fork, upstream = (state.get(slot) for state in (self.base, self.fork.state, self.upstream.state))
        if slot in self._dropped or fork in (base, upstream):
            return [upstream]
        if upstream == base:
            return [fork]
        if slot[0] == "version":
            return [max(fork, upstream)]
        # A side that has had the other's value has moved on from it.
        return [own for own, other, side in ((upstream, fork, self.upstream), (fork, upstream, self.fork))
                if (slot, other) in side.held]  # fmt: skip

    def right_trees(self):
        """Return the files of each tree that the rebase may give with no person."""
        states = [{}]
        for slot in self.fork.state.keys() | self.upstream.state.keys():
            states = [state | {slot: value} for state in states for value in self.right_values(slot)]
        return [render(state) for state in states]

    @property
    def has_drop_tags(self):
        return bool(self._dropped)

    def files(self, revision):
        """Return the files of a commit or a tree, by path."""
        paths = self.repo.files(revision)
        output = self.repo.raw("cat-file", "--batch=", stdin="".join(f"{revision}:{p}\n" for p in paths).encode())
        sizes = [int(row.split()[3]) for row in self.repo.git("ls-tree", "-rl", revision).splitlines()]
        files = {}
        for path, size in zip(paths, sizes, strict=True):
            files[path], output = output[1 : size + 1].decode(), output[size + 2 :]
        return files
