apiVersion: v1
kind: Service
metadata:
  name: drover
  namespace: drover
spec:
  selector:
    app.kubernetes.io/name: drover
  ports:
    - name: https
      port: 7420
---
# One server holds a home, so never give it more replicas.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: drover
  namespace: drover
spec:
  replicas: 1
  serviceName: drover
  # So that a pod which never became ready, as with a bad configuration, is replaced too.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: drover
  template:
    metadata:
      labels:
        app.kubernetes.io/name: drover
    spec:
      serviceAccountName: drover
      # They would be DROVER_PORT and the like, among the server's own variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise every start would open the vault's key to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: drover
          args: [server, --config, /etc/drover/config.yaml]
          ports:
            - name: https
              containerPort: 7420
          readinessProbe:
            httpGet:
              scheme: HTTPS
              path: /healthz
              port: https
            periodSeconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: home
              mountPath: /var/lib/drover
            - name: config
              mountPath: /etc/drover
            - name: tls
              mountPath: /etc/drover-tls
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: config
          configMap:
            name: drover
        - name: tls
          secret:
            secretName: drover-tls
            defaultMode: 0440
        - name: tmp
          emptyDir: {}
  # For the database, logs and inputs, on the cluster's default storage class.
  volumeClaimTemplates:
    - metadata:
        name: home
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 100Gi
