# Probes, and updates that drop no call of under 10 s.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  template:
    spec:
      # 5 s for the Service to drop the pod, 10 s for calls to end and 10 s for jobs to reach a checkpoint.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: framescout }
          matchLabelKeys: [pod-template-hash]
      containers:
        - name: framescout
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          # Half an hour, because retrieval listens only once it has caught up with the catalog.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 360
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            periodSeconds: 5
            timeoutSeconds: 5
