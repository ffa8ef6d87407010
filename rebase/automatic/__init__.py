"""Conflicts that need no judgement. A rule either has an answer that keeps what both sides meant, or gives up."""
