"""The audit, which checks that a new series lost nothing of an old one."""
