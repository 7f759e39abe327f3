apiVersion: apps/v1
kind: Deployment
metadata:
  name: keyframes
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: keyframes }
  template:
    metadata:
      labels: { app.kubernetes.io/component: keyframes }
    spec:
      containers:
        - name: framescout
          image: framescout
          args: [serve, keyframes]
          ports:
            - { name: http, containerPort: 8002 }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
          resources:
            requests: { cpu: "2", memory: 4Gi, ephemeral-storage: 10Gi }
            limits: { cpu: "4", memory: 8Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: keyframes
spec:
  selector: { app.kubernetes.io/component: keyframes }
  ports:
    - { name: http, port: 8002, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keyframes
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: keyframes }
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
  name: keyframes
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/component: keyframes }
