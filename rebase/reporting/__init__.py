"""`kfork rebase report`: describing a rebase for its reviewers.

`gather.py` builds the `ReviewReport` of `model.py`, and `render.py` writes it as Markdown or HTML. What to review
comes from `breaks.py`, `attention.py` and `patch_items.py`. networkx, Jinja2 and tree-sitter are imported where they
are used, so that the other rebase commands do not pay for them.
"""
