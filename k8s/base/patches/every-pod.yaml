# The restricted pod standard, the settings, and scratch space. The name and kind below are placeholders.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: framescout
          envFrom:
            - configMapRef: { name: framescout }
            - secretRef: { name: framescout }
          env:
            # Named one by one: without either, each pod would quietly keep a library of its own.
            - name: FRAMESCOUT_DATABASE_URL
              valueFrom:
                secretKeyRef: { name: framescout, key: FRAMESCOUT_DATABASE_URL }
            - name: FRAMESCOUT_STORAGE_URL
              valueFrom:
                secretKeyRef: { name: framescout, key: FRAMESCOUT_STORAGE_URL }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: uploads-in-flight, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: uploads-in-flight, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
