"""What combining two sides' Go code may change: the spaces within lines, and which line holds which token."""

from collections import Counter

from ....core.go import syntax
from ..ledger import Account
from ..lines import is_property


def explain_tokens(account: Account) -> None:
    """Strike out the unexplained lines of a file if those that are extra have just the tokens of those missing."""
    if any(map(is_property, account.balance)):
        return
    tokens: Counter[bytes] = Counter()
    for line, count in account.balance.items():
        tokens.update({token: number * count for token, number in _tokens(line).items()})
    # A line that both sides changed is struck out already, although each side's version has its unchanged tokens.
    for line, count in account.made_by_both.items():
        for _ in range(-count):
            if _tokens(line) <= -tokens:
                tokens.update(_tokens(line))
    if not any(tokens.values()):
        account.explain(dict(account.balance))


def _tokens(line: bytes) -> Counter[bytes]:
    return Counter(token.text or b"" for token in syntax.tokens(syntax.parse(line)))
