"""The floating address of the API, held by keepalived or by kube-vip."""
