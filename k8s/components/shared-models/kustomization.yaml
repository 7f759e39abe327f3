# One model cache for all pods, so that a new pod downloads nothing. It needs ReadWriteMany storage.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - claim.yaml
patches:
  - target: { kind: Deployment, name: retrieval|keyframes|worker }
    patch: |-
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: any
      spec:
        template:
          spec:
            volumes:
              - name: models
                emptyDir: null
                persistentVolumeClaim: { claimName: models }
