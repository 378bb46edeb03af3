"""etcd: its JSON gateway, and the members of an external one."""
