---
nodes:
  solo: {kubernetes: true, groups: [server], hostname: Solo.Example.Test}
