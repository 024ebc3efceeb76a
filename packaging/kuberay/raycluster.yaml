# A Ray cluster with a collector beside each node. It needs the Secret runledger-ingest:
# see docs/connect.md#kuberay.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: prod
spec:
  rayVersion: "2.54.0"
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        terminationGracePeriodSeconds: 60  # for Ray, and then for the sidecar's drain
        containers:
          - &ray
            name: ray
            image: rayproject/ray:2.54.0
            env:
              - {name: RAY_enable_export_api_write, value: "1"}
              - {name: RAY_TRAIN_ENABLE_STATE_TRACKING, value: "1"}
            resources:
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts:
              - {name: ray-logs, mountPath: /tmp/ray}
        initContainers:
          - name: runledger
            image: &image runledger  # where you pushed the one that you built
            restartPolicy: Always    # a sidecar, which is stopped only after Ray has ended
            args:
              - collect
              - &server --server=http://runledger.runledger.svc:8270
              - &follow --follow=prod=/tmp/ray
              - --poll=prod=http://localhost:8265
            env: &token
              - name: RUNLEDGER_WRITE_TOKEN
                valueFrom:
                  secretKeyRef: {name: runledger-ingest, key: token}
            resources: &resources
              requests: {cpu: 100m, memory: 128Mi}
            securityContext: &confined
              runAsUser: 1000  # as in Ray's image, whose files it reads
              readOnlyRootFilesystem: true
              allowPrivilegeEscalation: false
              capabilities: {drop: [ALL]}
            volumeMounts: &files
              - {name: ray-logs, mountPath: /tmp/ray, readOnly: true}
        volumes: &volumes
          - {name: ray-logs, emptyDir: {}}
  workerGroupSpecs:
    - groupName: workers
      replicas: 2
      minReplicas: 2
      maxReplicas: 2
      rayStartParams: {}
      template:
        spec:
          terminationGracePeriodSeconds: 60
          containers: [*ray]
          initContainers:
            - name: runledger
              image: *image
              restartPolicy: Always
              args: [collect, *server, *follow]  # only the head has a dashboard to poll
              env: *token
              resources: *resources
              securityContext: *confined
              volumeMounts: *files
          volumes: *volumes
