# One GPU for each pod that runs models.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      initContainers:
        # It prepares the models for the hardware that it sees. The pod still takes one GPU in all.
        - name: prefetch
          resources: &gpu
            requests: { nvidia.com/gpu: 1 }
            limits: { nvidia.com/gpu: 1 }
      containers:
        - name: framescout
          resources: *gpu
