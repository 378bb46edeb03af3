---
# The user's own pod network. Like most, it is a DaemonSet that writes each node's conflist.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: own-network
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: own-network}
  template:
    metadata:
      labels: {app: own-network}
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      volumes:
        - {name: networks, hostPath: {path: /etc/cni/net.d, type: DirectoryOrCreate}}
      containers:
        - name: install
          image: localhost/slipway/web:1
          imagePullPolicy: Never
          volumeMounts: [{name: networks, mountPath: /networks}]
          env: [{name: ADDRESS, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
          command:
            - sh
            - -c
            - |
              echo '{"cniVersion": "1.0.0", "name": "own", "plugins": [{"type": "bridge", "isDefaultGateway": true,
                "ipam": {"type": "host-local", "subnet": "10.200.'${ADDRESS##*.}'.0/24"}}]}' >/networks/05-own.conflist
              exec busybox sleep 1d
