"""The report on a bump: what was done, and what is left for a person."""
