---
slipway_manifests: []
