apiVersion: apps/v1
kind: Deployment
metadata:
  name: tool-executor
  labels: { role: files }
spec:
  selector: { matchLabels: { app: tool-executor } }
  template:
    metadata: { labels: { app: tool-executor } }
    spec:
      # Kubernetes unmasks /proc only for a pod that has a user namespace of its own.
      hostUsers: false
      containers:
        - name: service
          image: crewline-executor
          args: [serve, tool-executor]
          # docs/deploy.md says why the sandbox needs each of these.
          securityContext:
            procMount: Unmasked
            appArmorProfile: { type: Unconfined }
            seccompProfile: { type: Localhost, localhostProfile: crewline/executor-seccomp.json }
          resources:
            requests: { cpu: '1', memory: 2Gi }
            limits: { memory: 8Gi }
