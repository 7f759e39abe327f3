apiVersion: apps/v1
kind: Deployment
metadata:
  name: retrieval
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: retrieval }
  template:
    metadata:
      labels: { app.kubernetes.io/component: retrieval }
    spec:
      containers:
        - name: framescout
          image: framescout
          args: [serve, retrieval]
          ports:
            - { name: http, containerPort: 8001 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          resources:
            requests: { cpu: "2", memory: 4Gi, ephemeral-storage: 10Gi }
            limits: { cpu: "4", memory: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: retrieval
spec:
  selector: { app.kubernetes.io/component: retrieval }
  ports:
    - { name: http, port: 8001, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: retrieval
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: retrieval }
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: retrieval
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/component: retrieval }
