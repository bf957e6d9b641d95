# Gateways and executors share the bucket. A pod's own disk holds only copies and caches.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: with-files
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: { name: secrets, key: AWS_ACCESS_KEY_ID, optional: true }
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: { name: secrets, key: AWS_SECRET_ACCESS_KEY, optional: true }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - name: data
          emptyDir: { sizeLimit: 50Gi }
