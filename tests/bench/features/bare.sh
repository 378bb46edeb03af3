#!/bin/sh
# The least that builds and upgrades a kubeadm node in the lab. Usage: bare.sh VERSION ENDPOINT FUNCTION [ARGUMENT...]
set -eu
version=$1 endpoint=$2
shift 2
mirror=/opt/lab/mirror
token=abcdef.0123456789abcdef
key=$(printf '%064d' 1)
ignore=--ignore-preflight-errors=SystemVerification,CreateJob
export KUBECONFIG=/etc/kubernetes/admin.conf

programs() {
    for name; do install "$mirror/kubernetes/$version"/bin/linux/*/"$name" /usr/local/bin; done
}

images() {
    for name; do ctr --namespace=k8s.io images import "/opt/lab/images/$version/$name.tar"; done
}

prepare() {
    containerd=$1 runc=$2
    shift 2
    programs kubeadm kubelet kubectl
    mkdir -p /opt/cni/bin /etc/containerd
    tar -C /usr/local -xf "$mirror/containerd/v$containerd"/*.tar.gz
    tar -C /opt/cni/bin -xf "$mirror"/cni-plugins/*/*.tgz
    install "$mirror/runc/v$runc"/runc.a* /usr/local/sbin/runc
    cat >/etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$(kubeadm config images list --kubernetes-version="$version" | grep pause)"
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
privileged_without_host_devices = true
options.SystemdCgroup = true
END
    cat >/etc/systemd/system/containerd.service <<END
[Service]
Type=notify
ExecStart=/usr/local/bin/containerd
Delegate=yes
KillMode=process
END
    cat >/etc/systemd/system/kubelet.service <<'END'
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \
    --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=3
END
    echo 1 >/proc/sys/net/ipv4/ip_forward
    systemctl daemon-reload
    systemctl start containerd
    # The pod network is the collection's, so that both sides have the same.
    systemd-run --property=Restart=always --property=RestartSec=2 --property=StartLimitIntervalSec=0 \
        python3 /opt/lab/share/keeper.py "$(hostname)" 10.244.0.0/16
    images "$@"
}

init() {
    cat >/root/kubeadm.yaml <<END
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: $token}]
certificateKey: "$key"
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $version
controlPlaneEndpoint: $endpoint:6443
networking: {podSubnet: 10.244.0.0/16}
apiServer:
  extraArgs: [{name: shutdown-send-retry-after, value: "true"}]
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failSwapOn: false
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%}
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
conntrack: {maxPerCore: 0}
END
    kubeadm init --config=/root/kubeadm.yaml --upload-certs "$ignore"
    kubectl create clusterrole bridge --verb=list,watch --resource=nodes
    kubectl create clusterrolebinding bridge --clusterrole=bridge --group=system:nodes
}

join_worker() {
    kubeadm join "$endpoint:6443" --token="$token" --discovery-token-unsafe-skip-ca-verification "$ignore" "$@"
}

join_control_plane() {
    join_worker --control-plane --certificate-key="$key"
}

drain() {
    kubectl drain --ignore-daemonsets "$1"
}

upgrade() {
    programs kubeadm kubectl
    kubeadm upgrade "$@" "$ignore"
    programs kubelet
    systemctl restart kubelet
}

uncordon() {
    until kubectl wait --for=jsonpath='{.status.nodeInfo.kubeletVersion}'="$version" "node/$1" && kubectl uncordon "$1"; do
        sleep 0.5
    done
}

ready() {
    kubectl wait --for=condition=Ready --timeout=600s nodes --all
}

"$@"
