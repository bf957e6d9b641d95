# KEDA keeps one pod for every eight steps that wait or run. BullMQ holds steps with a priority apart
# from the others. Delayed steps are left out: no pod would help them.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: redis
spec:
  secretTargetRef:
    - { parameter: password, name: secrets, key: REDIS_PASSWORD }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: coder
spec:
  scaleTargetRef: { name: coder }
  minReplicaCount: 1
  maxReplicaCount: 20
  advanced:
    scalingModifiers: { formula: waiting + prioritized + active, target: '8', metricType: AverageValue }
  triggers:
    - name: waiting
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:coder:wait'
        listLength: '8'
    - name: prioritized
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:coder:prioritized'
        listLength: '8'
    - name: active
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:coder:active'
        listLength: '8'
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tool-executor
spec:
  scaleTargetRef: { name: tool-executor }
  minReplicaCount: 1
  maxReplicaCount: 10
  advanced:
    scalingModifiers:
      { formula: waiting + prioritized + active + onDisks, target: '8', metricType: AverageValue }
  triggers:
    - name: waiting
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:tool-executor:wait'
        listLength: '8'
    - name: prioritized
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:tool-executor:prioritized'
        listLength: '8'
    - name: active
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:queue:tool-executor:active'
        listLength: '8'
    # Steps that wait for, or run on, the executor that has their folder.
    - name: onDisks
      type: redis
      authenticationRef: { name: redis }
      metadata:
        address: redis.crewline.svc:6379
        listName: '{crewline}:disk-steps'
        listLength: '8'
