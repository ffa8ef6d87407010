"""What `kfork demo` prints."""


def test_without_servers(cli, tmp_path, monkeypatch, go):
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))
    cli.run("demo")
    cli.run("demo kfork-demo", code=2)
