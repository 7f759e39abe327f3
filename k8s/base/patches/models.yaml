# A pod fetches its models before it starts, so that no call waits for a download.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  # Longer than that download and the start-up probe together.
  progressDeadlineSeconds: 3600
  template:
    spec:
      initContainers:
        - name: prefetch
          image: framescout
          args: [prefetch]
          envFrom:
            - configMapRef: { name: framescout }
            - secretRef: { name: framescout }
          resources:
            requests: { cpu: "1", memory: 4Gi }
            limits: { cpu: "4", memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: models, mountPath: /models }
            - { name: tmp, mountPath: /tmp }
      containers:
        - name: framescout
          volumeMounts:
            - { name: models, mountPath: /models }
      volumes:
        - { name: models, emptyDir: {} }
