from kfork.core.git import Entry, Repository


def test_edited_tree_is_the_one_git_makes(repo):
    repo.commit("before", {"gone/only": "x", "dir/keep": "x", "swap": "file", "back/file": "x"})
    before = repo.id("HEAD^{tree}")
    repo.git("rm", "-r", "swap", "back")
    edits = {"gone/only": None, "dir.txt": "1", "dir-2/new": "2", "dir/a/b": "3", "swap/inner": "4", "back": "5"}
    repo.commit("after", edits)
    with Repository(repo.path) as opened:
        objects = opened.objects
        entries = {path: text and Entry("100644", objects.write("blob", text.encode())) for path, text in edits.items()}
        assert objects.edit_tree(before, entries | {"back/file": None, "swap": None}) == repo.id("HEAD^{tree}")


def test_subject_is_gits(repo):
    for message in ("\n\nfirst  \nsecond\n \nbody", "one\r\n\r\nbody", " indented", "form\x0cfeed"):
        commit = repo.commit(message)
        with Repository(repo.path) as opened:
            assert opened.objects.commit(commit).subject == repo.raw("log", "-1", "--format=%s").decode()[:-1]
