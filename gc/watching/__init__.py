"""The watches that feed the clusters' graphs, and the resyncs that keep those watches in line with what is served.

`source` holds what is common to `single_cluster`, which has watches of its own, and `shard`, whose clusters share them.
"""
