# PostgreSQL, Redis, the bucket and the secret `framescout` are yours to provide. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: framescout
labels:
  - pairs:
      app.kubernetes.io/name: framescout
    includeSelectors: true
resources:
  - namespace.yaml
  - gateway.yaml
  - retrieval.yaml
  - keyframes.yaml
  - worker.yaml
  - migrate.yaml
  - ingress.yaml
  - network-policies.yaml
configMapGenerator:
  - name: framescout
    literals:
      - FRAMESCOUT_RETRIEVAL_URL=http://retrieval:8001
      - FRAMESCOUT_KEYFRAMES_URL=http://keyframes:8002
      - FRAMESCOUT_RUN_JOBS=false
patches:
  - path: patches/every-pod.yaml
    target: { kind: Deployment|Job }
  - path: patches/servers.yaml
    target: { kind: Deployment }
  - path: patches/models.yaml
    target: { kind: Deployment, name: retrieval|keyframes|worker }
