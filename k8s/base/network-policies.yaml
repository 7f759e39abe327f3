# Nothing may come in or go out but what these policies name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: every-pod
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    # Prometheus.
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
      ports:
        - port: http
  egress:
    # By port alone, because only you know where these are. Narrow them with `to`.
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
        - port: 5432 # PostgreSQL
        - port: 6379 # Redis
        - port: 443 # S3 and the model hub
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: gateway }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: 8000
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: framescout }
      ports:
        - port: 8001
        - port: 8002
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keyframes
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: keyframes }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: gateway }
      ports:
        - port: 8002
  egress:
    # /ask searches the library.
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: retrieval }
      ports:
        - port: 8001
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: retrieval
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: retrieval }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: gateway }
        - podSelector:
            matchLabels: { app.kubernetes.io/component: keyframes }
      ports:
        - port: 8001
