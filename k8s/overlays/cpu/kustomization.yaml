apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
# Build these from the Dockerfile, and name your own registry.
images:
  - { name: framescout-gateway, newName: registry.example.com/framescout-gateway, newTag: 0.1.0 }
  - { name: framescout, newName: registry.example.com/framescout-cpu, newTag: 0.1.0 }
