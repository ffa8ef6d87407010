"""Migrating a state file from format 1 to format 2.

Format 1 stored sentences without codes, a phase as a name among loose fields, and a backport as a flag of the plan. The
names and sentences here are part of that format, so they must not follow later rewording.
"""

import shlex
from typing import Any

Document = dict[str, Any]

# What each conflict rule did, and what its files were deferred to.
_RULES = {
    "go-mod": ("go-mod-merged", "merged by directive, to be tidied", "tidying"),
    "go-sum": ("go-sum-deferred", "deferred to regeneration", "tidying"),
    "vendor": ("vendor-deferred", "deferred to regeneration", "tidying"),
    "generated": ("generated-deferred", "deferred to regeneration", "generator"),
    "imports": ("imports-merged", "imports merged as a set", None),
    "deleted": ("kept-deleted", "kept deleted, though upstream changed it", None),
    "recorded": ("resolved-as-recorded", "resolved as recorded", None),
}
_SKIPPED = "it was skipped at its conflict"
# The sentences on which decisions rest, each by a phrase that only it has. All others get the code "uncoded".
_CODES = {
    _SKIPPED: "skipped-at-conflict",
    " skipped it at the same conflict (recorded resolution ": "skipped-as-recorded",
    "It was resolved by hand in ": "resolved-by-hand",
    "It was resolved and committed by hand.": "committed-by-hand",
}


def migrate(old: Document) -> Document:
    """Return the format 2 document of a format 1 document. Fields that format 1 gave a default may be missing."""
    return {
        "version": 2,
        "operation": _operation(old),
        "plan": _plan(old["plan"]),
        "options": {
            "to": old["to"],
            "signoff": old["signoff"],
            "sign": old["sign"],
            "regenerate": old["regenerate"],
            "recorded": old.get("recorded", True),
            "commands": [old["command"]] if old.get("command") else [],
            "worktree": old.get("worktree_choice"),
        },
        "settings": old["settings"],
        "settings_file": old["settings_file"],
        "phase": _phase(old),
        "tip": old["tip"],
        "done": [_patch(patch) for patch in old.get("done", ())],
        "published_skips": [patch["commit"] for patch in old.get("done", ()) if patch.get("evidence") == _SKIPPED],
        "tidy_steps": old.get("tidy", []),
        "steps": old.get("steps", []),
        "worktree": old.get("worktree"),
        "accounted_tree": old.get("accounted_tree"),
        "kept_untracked": old.get("bystanders"),
        "notes": [_note(text) for text in old.get("notes", ())],
        "shown_notes": [_note(text) for text in old.get("shown_notes", ())],
    }


def _operation(old: Document) -> Document:
    target = old["plan"].get("backport_to")
    if target:
        return {
            "name": "backport",
            "command": f"kfork backport --to {shlex.quote(target)} --",
            "worktree_suffix": target,
            "generated_prefix": f"[{target}]",
            "makes_empty_branch": False,
        }
    return {
        "name": "rebase",
        "command": "kfork rebase ",
        "worktree_suffix": "rebase",
        "generated_prefix": f"{old['settings'].get('tag-prefix', 'UPSTREAM')}: <drop>:",
        "makes_empty_branch": True,
    }


def _plan(old: Document) -> Document:
    inference = _note(old["inferred"]) if old["inferred"] else None
    fork = {"old_base": old["old_base"], "fork_point": old["fork_point"], "inference": inference}
    return {
        "branch": old["branch"],
        "onto": old["onto"],
        "fork": None if old.get("backport_to") else fork,
        "upstream_range": old["upstream_range"],
        "patches": [_patch(patch) for patch in old["patches"]],
        "merge_changes": old.get("merge_changes"),
        "origins": old.get("origins", []),
        "typed_notes": [_note(text) for text in old.get("notes", ())],
    }


def _phase(old: Document) -> Document:
    name = old.get("phase", "replaying")
    match name:
        case "conflict":
            patch, *forecast = map(_patch, old["ahead"])
            return {"name": name, "patch": patch, "forecast": forecast, "culprits": old.get("culprits", [])}
        case "step-failed":
            return {"name": name, "step": old["failed_step"], "failure": _note(old["failure"])}
        case "needs-regeneration":
            return {"name": name, "paths": old["stale"]}
        case "exec-failed":
            return _exec_failed(old)
        case "finishing" if old.get("broken_by"):
            return {"name": name, "accepted": _exec_failed(old)}
        case _:
            return {"name": name}


def _exec_failed(old: Document) -> Document:
    failure = _note(old.get("failure") or "failed")
    return {"name": "exec-failed", "command": old["command"], "failure": failure, "broken_by": old["broken_by"]}


def _patch(old: Document) -> Document:
    return old | {
        "automatic": [_auto_resolution(file) for file in old.get("automatic", ())],
        "typed_evidence": _note(old["evidence"]) if old.get("evidence") else None,
        "typed_notes": [_note(text) for text in old.get("notes", ())],
    }


def _auto_resolution(old: Document) -> Document:
    code, text, deferred_to = _RULES[old["rule"]]
    if old.get("detail"):
        text += f" ({old['detail']})"
    return old | {"note": {"code": code, "text": text}, "deferred_to": deferred_to}


def _note(text: str) -> Document:
    return {"code": next((code for phrase, code in _CODES.items() if phrase in text), "uncoded"), "text": text}
