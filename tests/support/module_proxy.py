"""A Go module proxy in a folder, to which a test publishes its own small modules."""

import zipfile


class ModuleProxy:
    """Makes `go` download from a folder in `home`, into a module cache of its own. The `go` fixture must come first."""

    def __init__(self, home, monkeypatch):
        self.folder = home / "proxy"
        monkeypatch.setenv("GOPROXY", self.folder.as_uri())
        monkeypatch.setenv("GOMODCACHE", str(home / "modules"))
        monkeypatch.setenv("GOSUMDB", "off")

    def publish(self, module, version, files):
        """Release a version. With None for `files`, it is listed but can't be downloaded."""
        folder = self.folder / module / "@v"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "list").open("a") as listed:
            listed.write(f"{version}\n")
        if files is None:
            return
        go_mod = files.get("go.mod", f"module {module}\n\ngo 1.22\n")
        (folder / f"{version}.mod").write_text(go_mod)
        (folder / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
        with zipfile.ZipFile(folder / f"{version}.zip", "w") as archive:
            for name, text in {"go.mod": go_mod, **files}.items():
                archive.writestr(f"{module}@{version}/{name}", text)
