---
requires_ansible: ">=2.16.0"
plugin_routing:
  modules:
    k3s_init:
      action_plugin: slipway.k8s.waiting
