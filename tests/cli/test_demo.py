from support.command import kfork
from support.conda import programs_for_tests
from support.repos import Repo


def test_demo_tells_the_whole_story_with_no_git_identity(tmp_path, sealed_environment, monkeypatch, go):
    (sealed_environment / ".gitconfig").write_text("[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(programs_for_tests()))
    ran = kfork(tmp_path, "demo")
    assert ran.code == 0
    story = ("#42 is merged in", "Made fork-1.1", "constraint-fixed", "copy-synced", "api-fixed")
    story += ("queue.Run changed", "Made kube-1.32", "Deleted 2")
    assert sorted(story, key=ran.out.index) == list(story)
    demo = Repo(tmp_path / "kfork-demo")
    assert '"Secret",\n\t"Workspace",' in demo.show("fork-1.1", "api/zz_generated.kinds.go")
    page = (demo.path / "review/rebase-report.html").read_text()
    assert ("v1beta3 FlowSchema" in page, "LOST" in page, "follow Kubernetes 1.32" in page) == (True, False, True)
    assert "/registry/root/Workspace/default/example" in go(demo.path, "go", "run", ".").stdout
    assert ([path.name for path in tmp_path.iterdir()], demo.git("status", "--short")) == (["kfork-demo"], "")


def test_demo_never_overwrites(tmp_path):
    (tmp_path / "mine").write_text("x")
    assert kfork(tmp_path, "demo", ".").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
