"""`kfork demo`: runs the real commands on the demo's repository, and narrates them."""

import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import typer

from ..project.internal import DemoRepository, cluster_with_garbage, dependent_repository, find_control_plane_programs
from . import output
from .output import PERSON_MUST_ACT, Styled


def run_demo(app: typer.Typer, folder: Path | None) -> None:
    """Build the demo's repository in `folder`, and take it through a release with the commands of `app`."""
    # Before changing the working directory, which a relative KUBEBUILDER_ASSETS depends on.
    programs = find_control_plane_programs()
    demo = DemoRepository.build(folder)
    output.result([f"Built a Go project in {demo.root}."])
    output.result([f"{demo.OLD_BRANCH} is a fork of its {demo.OLD_TAG}; {demo.NEW_TAG} moves to Kubernetes 1.32."])
    narrator = _Narrator(app, demo)
    with chdir(demo.root):
        narrator.rebase()
        narrator.check()
        narrator.report()
        narrator.bump()
        narrator.collect_garbage(programs)
    page = demo.root / demo.REPORT_FOLDER / "rebase-report.html"
    output.result(["", f"The repository stays for you to explore. The report is {page}."])


class _Narrator:
    """Runs the demo's chapters, and shows each command as a user would type it."""

    def __init__(self, app: typer.Typer, demo: DemoRepository) -> None:
        self._app = app
        self._demo = demo

    def rebase(self) -> None:
        """Rebase the fork, with one stop at a conflict."""
        demo = self._demo
        _heading("1. Rebase")
        self._run(f"rebase plan --onto {demo.NEW_TAG}", exit_code=PERSON_MUST_ACT)
        self._run(
            f"rebase apply --onto {demo.NEW_TAG} --to {demo.NEW_BRANCH} --worktree {demo.WORKTREE}",
            exit_code=PERSON_MUST_ACT,
        )
        for conflict in demo.resolve_conflicts():
            output.result(["", f"The worktree has ordinary conflict markers in {conflict.path}:", *conflict.lines])
            output.result(["The demo plays the maintainer: it keeps both changes and runs `git add`."])
        self._run("rebase continue")
        demo.switch_to_new_branch()

    def check(self) -> None:
        """Run the project's checks, fix their findings, and run them again."""
        _heading("2. Check the result, and fix what that finds")
        self._run("check", exit_code=PERSON_MUST_ACT)
        self._run("codegen constraints --fix")
        self._run("codegen copies sync")
        self._run("lifecycle scan --target 1.32 --fix")
        self._demo.commit_fixes()
        self._run("check")

    def report(self) -> None:
        """Write the report on the rebase."""
        _heading("3. Describe it for the reviewers")
        self._run(f"rebase report --out {self._demo.REPORT_FOLDER}")

    def bump(self) -> None:
        """Take a second repository, which only depends on Kubernetes, to the same release."""
        _heading("4. Bump a repository that depends on Kubernetes")
        if shutil.which("go") is None:
            output.result(["Left out: it needs Go."])
            return
        with dependent_repository(self._demo.root / self._demo.DEPENDENT_FOLDER) as dependent, chdir(dependent.root):
            output.result([f"{dependent.root.name} uses a tiny stand-in for k8s.io/client-go."])
            self._run(
                f"bump --kubernetes v1.32.0 --to kube-1.32 --worktree {dependent.WORKTREE}", exit_code=PERSON_MUST_ACT
            )
            dependent.fix_call()
            output.result(["", "The demo plays the maintainer: it adds the argument, and commits."])
            self._run("bump continue")

    def collect_garbage(self, programs: Path | None) -> None:
        """Run the collector on a throwaway cluster, if there is a folder with its `programs`."""
        _heading("5. Collect a tenant's garbage")
        if programs is None:
            output.result(["Left out: it needs etcd and kube-apiserver, on PATH or in the folder KUBEBUILDER_ASSETS."])
            return
        output.progress("Starting etcd and kube-apiserver on loopback")
        with cluster_with_garbage(programs):
            output.result(["The ConfigMap `shop` owned `cache`, which owns `index`. `shop` was deleted."])
            self._run("gc explain configmap/cache")
            self._run("gc once")

    def _run(self, command: str, *, exit_code: int = 0) -> None:
        """Show a kfork command, and run it in this process. Any other exit code ends the demo."""
        output.result(["", [Styled(f"$ kfork {command}", "bold cyan")]])
        actual = self._app(shlex.split(command), prog_name="kfork", standalone_mode=False) or 0
        self._demo.require_exit_code(command, actual=actual, expected=exit_code)


def _heading(title: str) -> None:
    output.result(["", [Styled(f"== {title}", "bold")]])
