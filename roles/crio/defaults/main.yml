---
# The names without our prefix are Kubespray's.
crio_install: auto
crio_download_url: https://storage.googleapis.com/cri-o/artifacts
bin_dir: /usr/local/bin  # noqa: var-naming[no-role-prefix]
crio_libexec_dir: /usr/libexec/crio
crio_runtime_bin_dir: /usr/libexec/crio
crio_default_runtime: crun
crio_runtime_switch: false
crio_runtimes: []
runc_enabled: false  # noqa: var-naming[no-role-prefix]
runc_runtime:  # noqa: var-naming[no-role-prefix]
  name: runc
youki_enabled: false  # noqa: var-naming[no-role-prefix]
youki_runtime:  # noqa: var-naming[no-role-prefix]
  name: youki
kata_containers_enabled: false  # noqa: var-naming[no-role-prefix]
kata_runtimes:  # noqa: var-naming[no-role-prefix]
  - name: kata-qemu
    path: /usr/local/bin/containerd-shim-kata-qemu-v2
    type: vm
    root: /run/kata-containers
    privileged_without_host_devices: true
kata_containers_qemu_overhead: true  # noqa: var-naming[no-role-prefix]
kata_containers_qemu_overhead_fixed_cpu: 250m  # noqa: var-naming[no-role-prefix]
kata_containers_qemu_overhead_fixed_memory: 160Mi  # noqa: var-naming[no-role-prefix]
crio_registries: []
crio_insecure_registries: []
crio_registry_auth: []
crio_cgroup_manager: systemd
kube_reserved: false  # noqa: var-naming[no-role-prefix]
kube_reserved_cgroups_for_service_slice: kube.slice  # noqa: var-naming[no-role-prefix]
crio_additional_mounts: []
crio_remap_enable: false
crio_remap_user: containers
crio_subuid_start: 2130706432
crio_subuid_length: 16777216
crio_subgid_start: 2130706432
crio_subgid_length: 16777216
crio_config: {}
