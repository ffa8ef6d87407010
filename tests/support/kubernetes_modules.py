"""Tiny modules under Kubernetes' names, in three releases, and the projects that depend on them."""

from support.module_proxy import ModuleProxy
from support.repos import Repo

OLD, NEW, PATCH = "v0.31.0", "v0.32.0", "v0.32.3"
FORK = "example.com/fork/kubernetes"
FORK_OLD, FORK_NEW = "v0.0.0-20240101000000-aaaaaaaaaaaa", "v0.0.0-20250101000000-bbbbbbbbbbbb"
FORK_ROOT_NEW = "v1.33.0-alpha.0.0.20250101000000-bbbbbbbbbbbb"
RUNTIME = "sigs.k8s.io/controller-runtime"


def go_mod(module, requires=None, rest="", go="1.20"):
    lines = "".join(f"require {name} {version}\n" for name, version in (requires or {}).items())
    return f"module {module}\n\ngo {go}\n\n{lines}{rest}"


def library(name, version):
    """Return the files of one of Kubernetes' libraries."""
    is_old = version == OLD
    package = name.rpartition("/")[2].replace("-", "")
    files = {"lib.go": f'package {package}\n\nconst Version = "{version}"\n'}
    if name == "k8s.io/client-go":
        files |= OLD_CLIENT if is_old else NEW_CLIENT
    if name == "k8s.io/component-base" and not is_old:
        files["version/version.go"] = OLD_CLIENT["util/version/version.go"]
    requires = {"k8s.io/component-base": version} if name == "k8s.io/client-go" else None
    return {"go.mod": go_mod(name, requires, go="1.20" if is_old else "1.21")} | files


QUEUE = """package queue

type Base struct{}

type Queue struct {
	Base
	Options
}

// Run works.
func (q *Queue) Run(%s) {}

type Options struct {
	Name string
	%s int
}

type Handler interface {
	Add()
	%s
}

func Register(handler Handler) {}
%s
"""
OLD_CLIENT = {
    "queue/queue.go": QUEUE % ("workers int", "Size", "", "func (Base) Inspect() {}\nfunc Helper() {}"),
    "util/version/version.go": 'package version\n\nfunc Release() string { return "r" }\n',
    "apis/jobs/v1alpha1/types.go": "package v1alpha1\n\ntype NightlyJob struct{}\n",
    "kinds.txt": "Job Lease\n",
}
NEW_CLIENT = {
    "queue/queue.go": QUEUE % ("workers int, name string", "Length", "Sync()", ""),
    "helpers/helpers.go": "package helpers\n\nfunc Helper() {}\n",
    "apis/jobs/v1alpha2/types.go": "package v1alpha2\n\ntype NightlyJob struct{}\n",
    "kinds.txt": "Job Claim\n",
}


def staging(version):
    return ["k8s.io/client-go", "k8s.io/component-base", "k8s.io/kms" if version == OLD else "k8s.io/externaljwt"]


def root_module(version):
    """Return the files of k8s.io/kubernetes itself, without its staging folder."""
    names = staging(version)
    replaced = "".join(f"replace {name} => ./staging/src/{name}\n" for name in names)
    imports = "".join(f'import _ "{name}"\n' for name in names)
    return {
        "go.mod": go_mod(
            "k8s.io/kubernetes", dict.fromkeys(names, "v0.0.0"), replaced, "1.20" if version == OLD else "1.21"
        ),
        "pkg/server/server.go": f"package server\n\n{imports}",
        f"CHANGELOG/CHANGELOG-1.{version.split('.')[1]}.md": "",
    }


class World(ModuleProxy):
    """A proxy with Kubernetes, a fork of it and a controller-runtime, and a maker of projects that use them."""

    def __init__(self, home, monkeypatch, go):
        super().__init__(home, monkeypatch)
        self.home, self.go = home, go
        for version in (OLD, NEW, PATCH):
            self.publish("k8s.io/kubernetes", f"v1{version[2:]}", root_module(version))
            for name in staging(version):
                self.publish(name, version, library(name, version))
        for version, own, root in ((OLD, FORK_OLD, FORK_OLD), (PATCH, FORK_NEW, FORK_ROOT_NEW)):
            self.publish(FORK, root, root_module(version))
            for name in staging(version):
                self.publish(f"{FORK}/staging/src/{name}", own, library(name, version))
        for own, version in (("v0.19.0", OLD), ("v0.20.0", NEW), ("v0.20.1", PATCH)):
            code = 'package runtime\n\nimport _ "k8s.io/client-go"\n'
            self.publish(RUNTIME, own, {"go.mod": go_mod(RUNTIME, {"k8s.io/client-go": version}), "a.go": code})

    def project(self, files=None, name="app", requires=None, rest=""):
        """Commit a tidy module example.com/NAME, which by default imports the old client-go."""
        requires = requires or {"k8s.io/client-go": OLD}
        imports = "".join(
            f'import _ "{module}{"/pkg/server" * module.endswith("kubernetes")}"\n' for module in requires
        )
        (self.home / name).mkdir()
        repo = Repo(self.home / name)
        repo.git("init", "--initial-branch=main")
        repo.write({"go.mod": go_mod(f"example.com/{name}", requires, rest), "uses.go": f"package app\n\n{imports}"})
        repo.write(files or {})
        for module in sorted(repo.path.rglob("go.mod"), key=lambda path: len(path.parts)):
            self.go(module.parent, "go", "mod", "tidy")
        repo.commit("start")
        return repo
