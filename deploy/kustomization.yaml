# kubectl apply -k deploy. docs/deploy.md says what the cluster needs first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: crewline

images:
  - name: crewline
    newName: registry.example.com/crewline
    newTag: 0.2.0
  - name: crewline-executor
    newName: registry.example.com/crewline-executor
    newTag: 0.2.0

configMapGenerator:
  - name: settings
    literals:
      - OPENAI_BASE_URL=
      - OPENAI_MODEL=
      # No gateway or executor starts until this names a bucket.
      - CREWLINE_STORE_URL=s3://
      - AWS_REGION=us-east-1
      # kubernetes/scaling.yaml adds a pod for each this many steps.
      - CREWLINE_CONCURRENCY=8
  - name: config
    files: [crewline.yaml]

secretGenerator:
  - name: secrets
    envs: [secrets.env]

resources:
  - kubernetes/namespace.yaml
  - kubernetes/redis.yaml
  - kubernetes/gateway.yaml
  - kubernetes/agents.yaml
  - kubernetes/tool-executor.yaml
  - kubernetes/network-policies.yaml
  - kubernetes/scaling.yaml

patches:
  - path: kubernetes/patches/every-service.yaml
    target: { kind: Deployment }
  - path: kubernetes/patches/every-agent.yaml
    target: { kind: Deployment, labelSelector: role=agent }
  - path: kubernetes/patches/with-files.yaml
    target: { kind: Deployment, labelSelector: role=files }

configurations:
  - kubernetes/patches/secret-references.yaml
