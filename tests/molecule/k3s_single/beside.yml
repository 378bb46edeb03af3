---
# Each role knows only its own variables, and nothing of the k3s that runs on the host.
- name: Hold an address with keepalived
  hosts: server
  gather_facts: false
  roles:
    - role: slipway.k8s.keepalived
      vars:
        slipway_api_vip: 192.168.77.200
        keepalived_client_certificate: /var/k3s/server/tls/client-admin.crt
        keepalived_client_key: /var/k3s/server/tls/client-admin.key

- name: Give another address to kube-vip
  hosts: server
  gather_facts: false
  roles:
    - role: slipway.k8s.kube_vip
      vars:
        slipway_api_vip: 192.168.77.201

- name: Give MetalLB a pool
  hosts: server
  gather_facts: false
  roles:
    - role: slipway.k8s.metallb
      vars:
        metallb_kubectl: k3s kubectl
        metallb_pools:
          - {name: lan, addresses: 192.168.77.210-192.168.77.219}

- name: Export a directory
  hosts: server
  gather_facts: false
  roles:
    - role: slipway.k8s.nfs
      vars:
        nfs_server: ganesha
        nfs_exports: /var/exported
        nfs_clients: 192.168.77.0/24

- name: Serve images
  hosts: server
  gather_facts: false
  roles:
    - slipway.k8s.registry
