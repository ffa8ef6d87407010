"""Changes that went with their code into another file, where one merge of the whole fork does not see the move."""

from ....core.go.derived import is_derived
from ..ledger import Ledger
from ..lines import EXISTS


def explain(ledger: Ledger) -> None:
    """Strike out the lines that a file which is gone should have gained or lost, if another file did instead."""
    accounts = [account for account in ledger.open_accounts() if not is_derived(account.path)]
    for gone in accounts:
        # A file that is gone for no reason is a loss, wherever its lines are.
        if gone.result_entry is not None or EXISTS in gone.balance:
            continue
        for other in accounts:
            if other.result_entry is not None and gone.balance.keys() & other.balance.keys():
                ledger.explain_move(gone, other)
