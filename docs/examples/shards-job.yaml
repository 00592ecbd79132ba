# One load from four pods: kubectl create -f shards-job.yaml
#
# The claim `servescope` must be ReadWriteMany, and hold the release binary as /servescope.
# The result is JOB.arrow beside it.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: servescope-
spec:
  completionMode: Indexed
  # Both must equal SHARDS below.
  completions: 4
  parallelism: 4
  # A second try would start after the agreed time. The other shards go on.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 3600
  template:
    metadata:
      labels:
        app: servescope
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: servescope
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: servescope
      containers:
        - name: shard
          image: debian:bookworm-slim
          workingDir: /results
          volumeMounts:
            - name: results
              mountPath: /results
          # No CPU limit: a throttled load generator measures itself.
          resources:
            requests:
              cpu: "4"
              memory: 1Gi
          env:
            - name: SHARDS
              value: "4"
            # Time for every pod to start and to try the server.
            - name: LEAD_SECONDS
              value: "120"
            - name: JOB
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/job-name']
            - name: SERVESCOPE_API_KEY
              valueFrom:
                secretKeyRef:
                  name: servescope
                  key: api-key
                  optional: true
          # Those of `servescope run`.
          args:
            - --url=http://vllm:8000
            - --isl=1000
            - --osl=1000
            - --concurrency=2000,4000
            - --duration=5m
            - --warmup=1m
          command:
            - sh
            - -c
            - |
              mkdir -p ".$JOB"
              own=".$JOB/$JOB_COMPLETION_INDEX"
              # The first pod to get here sets the time for all.
              echo $(($(date +%s) + LEAD_SECONDS)) > "$own.start"
              ln "$own.start" ".$JOB/start" 2> /dev/null
              ./servescope run "$@" --shard "auto/$SHARDS" --start-at "$(cat ".$JOB/start")" --out "$own.arrow"
              status=$?
              # The last one to get here merges.
              touch "$own.ended"
              if [ "$(find ".$JOB" -name '*.ended' | wc -l)" -eq "$SHARDS" ] && mkdir ".$JOB/merging"; then
                exec ./servescope merge ".$JOB" --out "$JOB.arrow"
              fi
              exit "$status"
            - shard
