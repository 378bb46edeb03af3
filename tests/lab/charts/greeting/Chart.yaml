---
apiVersion: v2
name: greeting
version: 1.0.0
