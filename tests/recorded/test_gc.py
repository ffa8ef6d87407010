"""What `kfork gc` prints, on a real API server."""

import pytest

from support.command import Ran
from support.objects import HOLD, SECRET, nobody, ref

MISSING_UID = "00000000-0000-0000-0000-000000000000"


@pytest.fixture
def shop(cli, kube):
    """The namespace `shop`, emptied after the test so that the next one's collector finds nothing of it."""
    # The server's own objects are counted too, and it makes some of them in the background.
    cli.replace_pattern(r"\b\d\d+ (kinds|objects)", r"<n> \1")
    kube.request("POST", "/api/v1/namespaces", {"metadata": {"name": "shop"}})
    kube.namespace = "shop"
    yield kube
    for collection in ("/api/v1/namespaces/shop/configmaps", "/api/v1/namespaces/shop/secrets"):
        kube.call("DELETE", collection)
        for item in kube.call("GET", collection)["items"]:
            kube.call("PATCH", f"{collection}/{item['metadata']['name']}", {"metadata": {"finalizers": None}})


def leave_garbage(shop):
    """Delete `web`, which owns `cache`, which owns `index`."""
    web = shop.make(name="web")
    shop.make(shop.make(web, name="cache"), kind=SECRET, name="index")
    shop.delete(web)


def test_once(cli, shop):
    cli.run("gc once")
    cli.comment("Delete the ConfigMap web, which owns cache, which owns the Secret index.")
    leave_garbage(shop)
    cli.run_both("gc once --dry-run")
    cli.run("gc once")


def test_once_with_each_policy(cli, shop):
    for policy in ("Foreground", "Orphan"):
        cli.comment(f"Delete an owner with the policy {policy}.")
        owner = shop.make(name=policy.lower())
        shop.make(ref(owner, block=True), name=f"{policy.lower()}-dependent")
        shop.delete(owner, policy)
        cli.run("gc once")
    cli.comment("Make an object with one living owner and one that is gone.")
    shop.make(shop.make(name="alive"), nobody(uid=MISSING_UID), name="shared")
    cli.run("gc once --format json")


def test_once_with_problems(cli, shop):
    shop.make(nobody(apiVersion="example.com/v1", kind="Widget", uid=MISSING_UID), name="in-doubt")
    web = shop.make(name="web")
    shop.make(ref(web, block=True), kind=SECRET, name="key", finalizers=[HOLD])
    shop.delete(web, "Foreground")
    cli.run("gc once")
    cli.run("gc once --format json")


def test_run(cli, shop):
    command = "gc run --listen 127.0.0.1:0"
    with cli.start(command) as process:
        try:
            notices = read_until(process.stderr, "started")
            cli.comment("While it runs, make a Secret whose owner is gone. Then send SIGTERM.")
            shop.make(nobody(uid=MISSING_UID), kind=SECRET, name="leftover")
            changes = read_until(process.stdout, "leftover")
        finally:
            process.terminate()
        cli.add(command, Ran(process.wait(), changes + process.stdout.read(), notices + process.stderr.read()))
    assert process.returncode == 0


def read_until(stream, word):
    text = ""
    for line in stream:
        text += line
        if word in line:
            return text
    pytest.fail(f"The collector ended before it said `{word}`:\n{text}")


def test_explain(cli, shop):
    alive = shop.make(name="alive")
    shop.make(alive, name="owned")
    shop.make(nobody(uid=MISSING_UID), name="garbage")
    shop.make(nobody(apiVersion="example.com/v1", kind="Widget", uid=MISSING_UID), name="in-doubt")
    shop.delete(shop.make(name="orphaning"), "Orphan")
    waiting = shop.make(name="waiting")
    shop.delete(shop.make(ref(waiting, block=True), kind=SECRET, name="held", finalizers=[HOLD]))
    shop.delete(waiting, "Foreground")
    for name in ("cm/alive", "cm/owned", "cm/garbage", "cm/in-doubt", "cm/orphaning", "secret/held"):
        cli.run(f"gc explain {name} -n shop")
    cli.run("gc explain cm/garbage -n shop --ignore configmaps")
    cli.run_both("gc explain configmap/waiting -n shop")


def test_graph(cli, shop):
    cli.run("gc graph -n shop")
    web = shop.make(name="web")
    shop.make(ref(shop.make(web, name="cache"), block=True), kind=SECRET, name="index")
    shop.make(nobody(uid=MISSING_UID), kind=SECRET, name="leftover")
    cli.run_both("gc graph -n shop")
    cli.run("gc graph secret/index -n shop --format dot")


def test_impact(cli, shop):
    web = shop.make(name="web")
    shop.make(shop.make(ref(web, block=True), name="cache", finalizers=[HOLD]), kind=SECRET, name="index")
    shop.make(web, shop.make(name="api"), name="shared")
    cli.run_both("gc impact cm/web -n shop")
    cli.run("gc impact cm/web -n shop --cascade orphan")


def test_restore(cli, shop):
    cli.replace_pattern(r"\b[0-9a-f]{32}\.json", "<name>.json")
    leave_garbage(shop)
    cli.run("gc once -n shop --only cm --only secrets --trash trash")
    cli.run_both("gc restore --trash trash")
    cli.run_both("gc restore cm/web -n shop --trash trash --dry-run")
    cli.run("gc restore cm/cache -n shop --trash trash")
    cli.run("gc restore cm/typo -n shop --trash trash", code=2)


def test_resume(cli, shop):
    leave_garbage(shop)
    cli.run("gc once -n shop --max-deletions 1", code=1)
    cli.run_both("gc resume -n shop --dry-run")
    cli.run("gc resume -n shop")
    cli.run("gc once -n shop --max-deletions 1")
    cli.run("gc resume -n shop")


def test_errors_from_the_server(cli, shop):
    cli.run_both("gc explain configmap/missing -n shop", code=2)
    cli.run("gc explain web", code=2)
    cli.run("gc explain gadget/one -n shop", code=2)
    cli.run("gc once --context elsewhere", code=2)


def test_manifests(cli):
    cli.run("gc manifests --image example.com/kfork:1")
    cli.run("gc manifests --image example.com/kfork:1 --kubeconfig-secret kcp --all-clusters --name collector")
    cli.run("gc manifests --image example.com/kfork:1 --trash /var/lib/kfork --max-deletions 500 --prometheus")


def test_errors(cli):
    cli.run_both("gc once", code=2)
    cli.run("gc once --kubeconfig missing", code=2)
    cli.run("gc once --cluster root --all-clusters", code=2)
    cli.run("gc run --shard one", code=2)
