"""What `kfork patches` prints."""

EXPORT = "patches export patches --from v1.0.0"


def test_export(cli, conflicted):
    cli.run_both(f"{EXPORT} --dry-run")
    cli.run(EXPORT)
    cli.show("patches/kfork-patches.json")
    cli.show("patches/0002-UPSTREAM-carry-clash.patch")
    cli.run_both(EXPORT)


def test_export_over_a_file_edited_by_hand(cli, conflicted):
    cli.run_unrecorded(EXPORT)
    cli.comment("Edit the first patch file.")
    first = min((conflicted.path / "patches").glob("*.patch"))
    first.write_text(first.read_text().replace("+before", "+edited"))
    cli.run(EXPORT, code=1)
    cli.run(f"{EXPORT} --force")


def test_apply(cli, conflicted):
    cli.run_unrecorded(EXPORT)
    cli.run("patches apply patches --onto v1.0.0 --dry-run")
    cli.run("patches apply patches --onto v1.0.0", code=2)
    cli.run("patches apply patches --onto v1.0.0 --to same")
    cli.run("patches apply patches --onto v1.0.0 --to json --format json")
    cli.run("patches apply patches --onto v1.1.0 --to new", code=1)
    cli.run("rebase skip")


def test_apply_without_a_manifest(cli, conflicted):
    conflicted.git("format-patch", "--output-directory=plain", "v1.0.0")
    cli.run("patches apply plain --onto v1.0.0 --to same")
    cli.run("patches apply plain --onto v1.1.0 --to new", code=1)
    cli.run("patches apply plain --onto v1.1.0 --from v1.0.0 --to new --dry-run", code=1)


def test_a_quilt_folder(cli, conflicted):
    diff = conflicted.git("diff", "v1.0.0", "fork", "--", "a.txt") + "\n"
    header = "Description: Change a.txt\nAuthor: Pat <pat@example.com>\n\n"
    series = "fixes/a.patch -p1\n#debug.patch\n"
    files = {"series": series, "fixes/a.patch": header + diff, "debug.patch": diff, "old.patch": diff}
    conflicted.write({f"quilt/{name}": text for name, text in files.items()})
    cli.run_both("patches apply quilt --from v1.0.0 --onto v1.0.0 --to same --dry-run")
    cli.run("patches check quilt --from v1.0.0")
    cli.run("patches export quilt --from v1.0.0 --force", code=1)
    cli.comment("Cut the patch short.")
    conflicted.write({"quilt/fixes/a.patch": header + diff[:-40]})
    cli.run("patches apply quilt --onto v1.0.0 --to same", code=2)


def test_check(cli, conflicted):
    cli.run_unrecorded(EXPORT)
    cli.run_both("patches check patches --branch fork")
    cli.run("patches check patches --branch v1.1.0", code=1)
    cli.run("patches check patches --from v1.1.0", code=1)
    cli.comment("Edit the first patch file, delete the last, and add a file that is no patch.")
    first, _, last = sorted((conflicted.path / "patches").glob("*.patch"))
    first.write_text(first.read_text().replace("+before", "+edited"))
    last.unlink()
    conflicted.write({"patches/0009-stray.patch": "not a patch\n"})
    cli.run_both("patches check patches", code=1)
    cli.run("patches check patches --format github", code=1)


def test_log(cli, conflicted):
    cli.run_unrecorded(EXPORT)
    cli.run_unrecorded("rebase apply --onto v1.1.0 --to new", code=1)
    cli.run_unrecorded("rebase skip")
    cli.comment("The fork has moved to v1.1.0 without its second patch.")
    cli.run("patches export patches --from v1.1.0 --branch new")
    cli.run_both("patches log before")
    cli.run("patches log clash --dir patches")
    cli.run("patches log 'no such words'", code=2)


def test_errors(cli, conflicted):
    cli.run_both("patches check missing", code=2)
    cli.run("patches apply missing --onto v1.1.0 --to new", code=2)
    cli.run("patches export patches --from v9", code=2)
    cli.run("patches log 1", code=2)
