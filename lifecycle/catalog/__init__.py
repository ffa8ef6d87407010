"""The catalog of what each release serves, and how its entries are recorded from a server or predicted from source."""
