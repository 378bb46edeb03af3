---
argument_specs:
  main:
    short_description: Apply the user's own manifests to a cluster
    description:
      - Alone in a play over a running cluster's hosts, it applies the manifests and changes no host.
    options:
      slipway_manifests:
        description:
          - Files, templates or URLs, applied server-side in this order, but namespaces and definitions first.
          - An entry is a path or a URL, or a mapping with C(src) and any of these. C(cni) marks it as the pod network,
            which goes in before anything waits for Ready. C(template) renders it with the first server's variables, as
            is done for C(.j2) anyway. C(sha256) pins a URL. C(state) set to V(absent) deletes its objects; merely
            dropping an entry leaves them.
          - A relative path is looked for beside the playbook, beside the inventory, and in the current directory.
        type: list
        elements: raw
        default: []
