"""What combining two sides' Go code may change: the spaces within lines, and which line holds which token."""

from collections import Counter

from ....core.go import syntax
from ..ledger import Account
from ..lines import is_property


def explain_tokens(account: Account) -> None:
    """Strike out the unexplained lines of a file if those that are extra have just the tokens of those missing."""
    tokens: Counter[bytes] = Counter()
    for line, count in account.balance.items():
        if is_property(line):
            return
        for token in syntax.tokens(syntax.parse(line)):
            tokens[token.text or b""] += count
    if not any(tokens.values()):
        account.explain(dict(account.balance))
