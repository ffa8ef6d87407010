"""rebase status, with several repositories."""

from support.command import kfork
from support.repos import Repo

KCP = "github.com/kcp-dev"


def pin(commit):
    return f"v0.0.0-20250101000000-{commit[:12]}"


def go_mod(module, requires, rest=""):
    return {"go.mod": f"module {module}\n" + "".join(f"require {name} {v}\n" for name, v in requires.items()) + rest}


def test_order_and_old_pins(tmp_path):
    names = ("kcp", "kubernetes", "client-go", "apimachinery", "code-generator")
    kcp, kubernetes, client, machinery, generator = (Repo.with_base(tmp_path / name) for name in names)
    old = machinery.commit("1.31", go_mod(f"{KCP}/apimachinery", {"k8s.io/api": "v0.31.0"}))
    new = machinery.commit("1.32", go_mod(f"{KCP}/apimachinery", {"k8s.io/api": "v0.32.3"}))
    generator.commit("1.32", go_mod(f"{KCP}/generator", {"k8s.io/api": "v0.32.3", f"{KCP}/apimachinery": pin(new)}))
    generator.git("tag", "v1.5.0")
    needs = {"k8s.io/api": "v0.32.3", f"{KCP}/apimachinery": pin(old), f"{KCP}/generator": "v1.5.0"}
    clients = client.commit("half way", go_mod(f"{KCP}/client-go", needs))
    needs = {"k8s.io/api": "v0.0.0", f"{KCP}/client-go": pin(clients)}
    staging = {"staging/src/k8s.io/api/go.mod": "module k8s.io/api\n", "CHANGELOG/CHANGELOG-1.31.md": ""}
    fork = kubernetes.commit("fork", go_mod("k8s.io/kubernetes", needs) | staging)
    replace = f"replace k8s.io/api => {KCP}/kubernetes/staging/src/k8s.io/api {pin(fork)}\n"
    kcp.commit("kcp", go_mod(f"{KCP}/kcp", {"k8s.io/api": "v0.31.0"}, replace))
    kcp.configure("".join(f'[[repository]]\npath = "../{name}"\n' for name in names))

    ran = kfork(kcp.path, "rebase", "status", "--format=json")

    assert ran.code == 0
    assert [(row["name"], row["state"], [p["why"] for p in row["stale"]]) for row in ran.json["repositories"]] == [
        ("apimachinery", "current", []),
        ("code-generator", "current", []),
        ("client-go", "stale", ["that is apimachinery for Kubernetes v1.31.0"]),
        ("kubernetes", "stale", []),
        ("kcp", "stale", ["that is kubernetes for Kubernetes v1.31"]),
    ]
    assert "pins k8s.io/api v0.32.3" in kfork(kcp.path, "rebase", "status", "--target=1.33").out


def test_a_repository_that_cannot_be_read_is_not_current(repo):
    repo.configure('[[repository]]\npath = "../absent"\n')
    ran = kfork(repo.path, "rebase", "status")
    assert (ran.code, "unknown" in ran.out, "is not a folder" in ran.out) == (2, True, True)
