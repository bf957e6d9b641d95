apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: { role: files }
spec:
  replicas: 2
  selector: { matchLabels: { app: gateway } }
  template:
    metadata: { labels: { app: gateway } }
    spec:
      containers:
        - name: service
          image: crewline
          args: [serve, gateway]
          env:
            - name: CREWLINE_ACCESS_KEYS
              valueFrom:
                secretKeyRef: { name: secrets, key: CREWLINE_ACCESS_KEYS }
            - name: CREWLINE_WEBHOOK_SECRET
              valueFrom:
                secretKeyRef: { name: secrets, key: CREWLINE_WEBHOOK_SECRET, optional: true }
          ports:
            - { name: http, containerPort: 4600 }
          # Requests still arrive until every node has learnt that the pod is going.
          lifecycle:
            preStop: { sleep: { seconds: 5 } }
          resources:
            requests: { cpu: 100m, memory: 192Mi }
            limits: { memory: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app: gateway }
  ports:
    - { name: http, port: 4600, targetPort: http }
