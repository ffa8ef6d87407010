from support.command import kfork
from support.repos import Repo


def test_demo_needs_no_git_identity_and_leaves_a_real_rebase(tmp_path, sealed_environment):
    (sealed_environment / ".gitconfig").write_text("[commit]\ngpgSign = true\n[user]\nuseConfigOnly = true\n")
    ran = kfork(tmp_path, "demo")
    assert ran.code == 0
    for said in ("#42 is merged in", "<<<<<<< HEAD", "Made fork-1.1"):
        assert said in ran.out
    demo = Repo(tmp_path / "kfork-demo")
    assert len(demo.subjects("v1.1.0..fork-1.1")) == 4
    assert '"Secret",\n\t"Workspace",' in demo.show("fork-1.1", "api/zz_generated.kinds.go")
    assert [path.name for path in tmp_path.iterdir()] == ["kfork-demo"]


def test_demo_never_overwrites(tmp_path):
    (tmp_path / "mine").write_text("x")
    assert kfork(tmp_path, "demo", ".").code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
