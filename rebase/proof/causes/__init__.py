"""The causes that may account for a difference. Each module strikes out the lines that it can confirm, and no more."""
