"""Adding a member to an etcd cluster, and reading the cluster's health, through etcd's JSON gateway."""
