"""`upgrade etcd-join`, on a real etcd. A proxy in front of it can lose responses."""

import asyncio
import base64
import json
import logging
import subprocess
import threading
from contextlib import contextmanager, suppress
from itertools import count

import aiohttp
import pytest
import urllib3
from aiohttp import web

from kfork import upgrade
from kfork.core import KforkError, Refusal
from kfork.upgrade.etcd.gateway import EtcdError, EtcdReason, open_gateways
from support.certificates import certificate
from support.command import KFORK, kfork
from support.etcd import one_member
from support.objects import eventually
from support.router import serving


@pytest.fixture
def etcd(tmp_path):
    with one_member(tmp_path) as members:
        yield members


def post(url, path, body):
    with urllib3.PoolManager() as pool:
        return pool.request("POST", f"{url}/v3/{path}", json=body, retries=False, timeout=10)


@contextmanager
def proxy(url, intercept):
    """Proxy etcd. `intercept` gets each path and body, and returns the body to send and whether to lose the reply."""

    async def handle(request):
        body, is_lost = intercept(request.path, await request.read())
        async with aiohttp.request("POST", url + request.path, data=body) as answer:
            if is_lost and answer.status == 200:
                request.transport.abort()
            return web.Response(status=answer.status, body=await answer.read())

    with serving(handle) as address:
        yield address


def test_from_one_member_to_three_no_acknowledged_write_is_lost(etcd):
    acknowledged, stop = [], threading.Event()

    def write():
        for key in (base64.b64encode(b"key%d" % n).decode() for n in count()):
            if stop.wait(0.01):
                return
            with suppress(urllib3.exceptions.HTTPError):
                if post(etcd.client["a"], "kv/put", {"key": key, "value": key}).status == 200:
                    acknowledged.append(key)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        outcomes = [etcd.join(name).outcome for name in "bcc"]
    finally:
        stop.set()
        writer.join()
    assert (outcomes, etcd.roles()) == (["joined", "joined", "member"], dict.fromkeys("abc", "voter"))
    etcd.kill("a")
    for name in "bc":
        kept = eventually(lambda: etcd.ctl(name, "get", "--prefix", "key"))["kvs"]  # noqa: B023
        assert {row["key"] for row in kept} >= set(acknowledged) != set()


def test_a_learner_that_died_after_catching_up_is_not_promoted(etcd):
    for number in range(40):
        etcd.ctl("a", "put", "key", str(number))
    etcd.ctl("a", "member", "add", "b", "--learner", f"--peer-urls={etcd.peer['b']}")
    etcd.start("b", etcd.join("b", dry_run=True).settings)
    eventually(lambda: (etcd.ctl("b", "get", "key", "--consistency=s") or {}).get("kvs") and "b" in etcd.roles())
    etcd.kill("b")
    with pytest.raises(Refusal, match="the learner b to answer: it has started before"):
        etcd.join("b", start_command=None, timeout=1)
    assert (etcd.roles()["b"], bool(etcd.ctl("a", "put", "still", "writable"))) == ("learner", True)
    # The hazard itself: etcd promotes it, and has no quorum.
    (learner,) = (row for row in etcd.ctl("a", "member", "list")["members"] if row.get("isLearner"))
    assert post(etcd.client["a"], "cluster/member/promote", {"ID": str(learner["ID"])}).status == 200
    assert etcd.ctl("a", "--command-timeout=1s", "put", "no", "quorum") is None
    with pytest.raises(Refusal, match="a healthy cluster"):
        etcd.join("c", timeout=0.1)


def test_lost_replies(etcd):
    """kubernetes/kubeadm#3317"""
    with proxy(etcd.client["a"], lambda path, body: (body, path.endswith(("add", "promote")))) as address:
        assert etcd.join("b", address).outcome == "joined"
    assert etcd.roles() == dict.fromkeys("ab", "voter")


def test_a_voter_in_place_of_a_learner_is_reported(etcd):
    misspelling = proxy(etcd.client["a"], lambda _, body: (body.replace(b"isLearner", b"is_learner"), False))
    with misspelling as address, pytest.raises(Refusal, match="added a voter") as refusal:
        etcd.join("b", address)
    assert "ETCD_INITIAL_CLUSTER=" in refusal.value.hint


def test_an_abandoned_learner_is_named_and_removed_only_on_request(etcd):
    """kubernetes/kubeadm#2997, k3s-io/k3s#2329"""
    with pytest.raises(Refusal, match="c to start: it has never joined"):
        etcd.join("c", start_command=None, timeout=1)
    with pytest.raises(Refusal, match=etcd.peer["c"]) as blocked:
        etcd.join("b")
    with pytest.raises(Refusal, match="is a voter"):
        etcd.join("b", remove_learner="a")
    learner = blocked.value.hint.split()[-1].rstrip(".")
    assert (len(etcd.join("b", remove_learner=learner, dry_run=True).steps), len(etcd.roles())) == (3, 2)
    etcd.join("b", remove_learner=learner)
    assert etcd.roles() == dict.fromkeys("ab", "voter")


def test_the_printed_settings_start_the_member_and_a_second_run_goes_on(etcd):
    command = ["upgrade", "etcd-join", "--endpoint", etcd.client["a"], "--name=b", "--peer-url", etcd.peer["b"]]
    with subprocess.Popen([*KFORK, *command], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as first:
        settings = dict(first.stdout.readline().strip().split("=", 1) for _ in range(4))
        first.kill()
    etcd.start("b", settings)
    done = kfork(etcd.folder, *command, "--format=json").json
    assert (done["outcome"], [member["learner"] for member in done["members"]]) == ("joined", [False, False])


def test_mistakes_change_nothing_or_leave_only_a_learner(etcd):
    for name, peer in (("a", etcd.peer["b"]), ("b", etcd.peer["a"]), ("b", "b:2380"), ("b,c", etcd.peer["b"])):
        with pytest.raises(KforkError):
            upgrade.join_etcd(etcd.access(), upgrade.Join(name=name, peer_url=peer))
    assert etcd.roles() == {"a": "voter"}
    with pytest.raises(Refusal, match="status 3:\nno such unit"):
        etcd.join("b", start_command="echo no such unit; exit 3")
    with pytest.raises(Refusal, match="another member answers there"):
        etcd.join(
            "b",
            client_url=etcd.client["a"],
            timeout=8,
        )
    assert etcd.roles()["b"] == "learner"


def test_the_gateway_recognises_etcds_errors(etcd):
    async def change(method, argument):
        """etcd can drop a change of members that closely follows another, and the request then times out."""
        for _ in range(3):
            await asyncio.sleep(0.1)
            try:
                return await method(argument)
            except EtcdError as error:
                if not error.is_transient:
                    raise
        pytest.fail("etcd keeps failing")

    async def reason_of(method, argument):
        with pytest.raises(EtcdError) as raised:
            await change(method, argument)
        return raised.value.reason

    async def run():
        async with open_gateways(etcd.access()) as (gateway,):
            (voter,) = await gateway.members()
            assert await reason_of(gateway.promote, voter) is EtcdReason.ALREADY_A_VOTER
            assert await reason_of(gateway.add_learner, etcd.peer["a"]) is EtcdReason.MEMBER_EXISTS
            learner = await change(gateway.add_learner, etcd.peer["b"])
            assert await reason_of(gateway.add_learner, etcd.peer["c"]) is EtcdReason.TOO_MANY_LEARNERS
            assert await reason_of(gateway.promote, learner) is EtcdReason.LEARNER_BEHIND
            # The second time, the member is gone already, which is no error.
            for _ in range(2):
                await change(gateway.remove, learner)

    asyncio.run(run())
    assert etcd.roles() == {"a": "voter"}


def test_requests_and_the_start_command_are_logged(etcd, caplog):
    with caplog.at_level(logging.DEBUG, "kfork.calls"), pytest.raises(Refusal) as raised:
        etcd.join("b", start_command="exit 3")
    assert raised.value.code == "etcd-start-command-failed"
    assert f"http: POST {etcd.client['a']}/v3/cluster/member/add -> 200" in caplog.messages
    assert "run: sh -ec 'exit 3'" in caplog.messages


def test_mutual_tls(tmp_path):
    with one_member(tmp_path, certificate(tmp_path)) as etcd:
        join = ("upgrade", "etcd-join", "--endpoint", etcd.client["a"], "--name=b", "--peer-url", etcd.peer["b"])
        anonymous = kfork(tmp_path, *join, "--cacert", etcd.tls[0])
        assert (anonymous.code, "--cert" in anonymous.err) == (2, True)
        ran = kfork(
            tmp_path,
            *join,
            "--cacert",
            etcd.tls[0],
            "--cert",
            etcd.tls[0],
            "--key",
            etcd.tls[1],
            "--start-command",
            etcd.command("b"),
            "--format=json",
        )
        assert (json.loads(ran.out)["outcome"], etcd.roles()) == ("joined", dict.fromkeys("ab", "voter"))
