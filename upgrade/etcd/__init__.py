"""Growing an etcd cluster through its JSON gateway."""
