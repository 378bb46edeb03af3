"""kubeadm, the kubelet and the control plane."""
