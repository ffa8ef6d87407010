"""Git's answers are the same whether they are asked for alone, in batches or ahead of time."""

import resource

import pytest

from kfork.core import KforkError
from kfork.core.git import Git, GitError, Repository
from kfork.core.git.prefetch import Prefetcher


@pytest.fixture
def opened(repo):
    with Repository(repo.path) as opened:
        yield opened


def test_many_large_objects_are_read_in_their_order(opened):
    texts = [b"%d\n" % number * 20_000 for number in range(120)]
    assert list(opened.objects.read_many([opened.objects.write("blob", text) for text in texts])) == texts


def test_more_objects_are_written_than_a_process_may_have_files_open(opened):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    # Git inherits the limit when it starts, which is at the first request.
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        ids = [opened.objects.write("blob", b"%d" % number) for number in range(600)]
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert opened.objects.read(ids[-1]) == b"599"


def test_a_missing_object_leaves_no_answer_for_the_next_request(opened):
    first, second = (opened.objects.write("blob", text) for text in (b"first", b"second"))
    with pytest.raises(KforkError) as raised:
        list(opened.objects.read_many(["1" * 40, first]))
    assert (raised.value.fields["name"], opened.objects.read(second)) == ("1" * 40, b"second")


def test_a_text_that_holds_the_line_which_ends_a_diff_is_compared_whole(opened):
    lines = [b"kfork: the end of the diff", b"last"]
    old, new = (opened.objects.write("blob", text) for text in (b"", b"\n".join(lines)))
    assert [hunk.added for hunk in opened.diffs.blob_hunks(old, new)] == [tuple(lines)]
    assert opened.diffs.blob_hunks(new, new) == []


def test_the_history_of_a_ref_is_not_remembered(repo, opened):
    before = opened.history.commits("refs/heads/fork")
    added = repo.commit("one more")
    assert opened.history.commits("refs/heads/fork") == [*before, added]


def test_a_prefetched_command_fails_only_when_it_is_asked_for(repo):
    prefetcher = Prefetcher(Git(repo.path))
    prefetcher.start("cat-file", "-t", "1" * 40)
    prefetcher.start("cat-file", "-t", repo.id())
    assert prefetcher.run("cat-file", "-t", repo.id()) == b"commit\n"
    with pytest.raises(GitError):
        prefetcher.run("cat-file", "-t", "1" * 40)
    prefetcher.close()


def test_flags_are_read_as_git_reads_them(repo, opened):
    repo.git("config", "--add", "commit.gpgsign", "yes")
    repo.git("config", "--add", "commit.gpgSign", "off")
    repo.git("config", "format.signoff", "1")
    assert opened.flags("format.signOff", "commit.gpgSign", "core.unset") == [True, False, False]
