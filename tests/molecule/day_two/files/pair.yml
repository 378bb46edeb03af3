---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pair
  namespace: default
spec:
  replicas: 2
  selector:
    matchLabels: {app: pair}
  template:
    metadata:
      labels: {app: pair}
    spec:
      terminationGracePeriodSeconds: 1
      affinity:
        # Both on one node, so that only the budget keeps a drain from taking both.
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions:
                  - {key: kubernetes.io/hostname, operator: In, values: [cp2]}
      containers:
        - name: web
          image: localhost/slipway/web:1
          imagePullPolicy: Never
          readinessProbe:
            periodSeconds: 1
            tcpSocket: {port: 8080}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pair
  namespace: default
spec:
  minAvailable: 1
  selector:
    matchLabels: {app: pair}
