apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: models
  namespace: framescout
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 20Gi }
