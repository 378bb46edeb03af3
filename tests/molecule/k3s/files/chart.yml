---
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: shop
  namespace: kube-system
spec:
  chart: shop
  repo: https://charts.example.com
