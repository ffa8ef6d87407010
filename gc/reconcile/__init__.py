"""The jobs that collect garbage, and the state of the cluster that they work on.

`cluster_state` turns watch events into `jobs`, and `worker` runs each one. Start reading at `reconcile.reconcile`.
No job ever waits for another: one that cannot go on is deferred, and queued again when it can.
"""
