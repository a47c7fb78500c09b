# What each key of the configuration means. spec_fields.yaml says how this file is written.

Config:
  listen: The host and port to listen on. Port 0 takes any free one. By default `127.0.0.1:7420`
  allowPlainHttp: Needed to listen off loopback without TLS
  localAccounts: With `false`, only administrators are admitted on the socket
  pools: Where work runs. By default this machine, as `default`
  queues: The [queues](queues.md). Work that names none goes to the first. By default one, named `default`
  limits: Bounds on every workload
  retention: How long things are kept
  licenses: How many there are of each software [licence](queues.md), by name
  routing: Rules that send work of low priority to a [queue](queues.md). The first that matches wins
  scheduling: How waiting work is [ordered](sharing.md)
  credit: Settings of [credit](credit.md)
  notices: How [notices](notices.md) leave the server. With neither `sendmail` nor `webhook`, none do
  tls: Makes the TCP port speak [TLS](server.md), and nothing else
  publicUrl: Where people reach the server. By default `listen`
  signIn: How [people](people.md) sign up and in
  slurm: How the server deals with its one [Slurm cluster](slurm-cluster.md)
  containers: Where [images](containers.md) come from
  dataSources: What [data sources](data-sources.md) may reach
  gateway: Where workloads' [web applications](workspaces.md) are served
  ssh: Settings of [SSH into pods](ssh.md)
  metrics: How pods are sampled, and how long [the series](metrics.md) are kept

PoolConfig:
  name: By which specs and queues name it
  engine: What runs its work
  cpus: Local only. Replaces what was detected. By default the machine's
  memory: Local only. Replaces what was detected. By default the machine's
  gpus: Local only. GPUs beyond the detected ones are numbered placeholders. By default the machine's
  gpuModel: Its GPUs' model, such as `V100`. By default as detected
  gpuMemory: Of each card, placeholders too. By default as detected
  price: What it [charges](credit.md)
  placement: Whether pods are packed together or spread out
  minRunTime: Before which nothing is preempted
  partition: Slurm only. Whose nodes the pool has. By default Slurm's default one
  mode: With `dedicated`, Drover decides what runs when and where. With `shared`, it hands work to the cluster once quotas and credit allow; on Kubernetes nothing is then refused for its size, which suits nodes that come and go on demand. By default `shared` on Slurm, and else `dedicated`
  workDir: Slurm only. A directory that this machine and all nodes see, for logs and workloads' own directories. An absolute path with no `%`, `\`, `,` or `:`. By default `shared/` in the home
  containerRuntime: Not on Kubernetes. What runs its [containers](containers.md). By default one that is installed
  kubeconfig: Kubernetes only. A relative path starts at the configuration file, and `~/` at the server's `HOME`. By default the cluster that the server runs in, or else kubectl's file
  context: Kubernetes only. A context of the kubeconfig. By default its current one
  nodeSelector: Kubernetes only. The labels of its nodes. A node belongs to the first pool that selects it. By default all nodes
  helperImage: Kubernetes only. A small image with a shell, `cat`, `gunzip`, `chmod` and `mkdir`
  sourcesImage: Kubernetes only. An image with `git` and `curl`, to fetch [data sources](data-sources.md). By default the workload's
  podTemplate: Kubernetes only. `metadata` (labels and annotations) and `spec` for every pod, for tolerations, the runtime class or RDMA. The workload's container is `main`
  gpuResource: Kubernetes only. What the device plugin calls a GPU
  namespacePrefix: Kubernetes only. What its projects' namespaces begin with. Up to 30 small letters, digits and `-`, with a `-` last. One pool's may not be the beginning of another's
  storageClass: Kubernetes only. Of the volumes that hold working directories. Without it they end with their pods
  storageSize: Kubernetes only. Of each such volume
  sharedStorage: Kubernetes only. Whether pods on several nodes can write to one volume of that class
  startTimeout: Kubernetes only. For all of an attempt's pods to be up
  outputsTimeout: Kubernetes only. For [collecting the outputs](kubernetes-jobs.md) of one pod that has no volume
  outputsSize: Kubernetes only. The most that is collected from one such pod
  dcgmExporter: The URL of each node's [dcgm-exporter](gpu-metrics.md), with `{node}` or `{address}` in it
  hardware: What it is, in the terms of the [hardware catalogue](hardware.md)

Price:
  gpuHour: Credits for an hour of one GPU
  cpuHour: Credits for an hour of one CPU
  memoryHour: Credits for an hour of 1Gi of memory

Strategies:
  gpu: For work with GPUs
  cpu: For work without

PoolHardware:
  architecture: The GPUs' model. By default `gpuModel`, or the model that its nodes report if all are alike
  provider: As the catalogue spells it. Without it and `region`, no grid is looked up
  region: As the catalogue spells it
  tier: The terms on which it is had. By default `on-demand`
  gpuWatts: The power of one GPU. By default the catalogue's, by architecture
  cpuWatts: The power of one CPU, for jobs without GPUs
  carbonIntensity: Grams of CO2 for a kWh. By default the catalogue's, by provider and region

QueueConfig:
  name: By which specs name it
  pools: Where its work runs, in order of preference. A workload may choose among them. By default all
  users: Who may use it, besides those of `projects`. With neither, everybody. They bind administrators too
  projects: Anybody who submits to one of these may use it
  priority: Its workloads' default, in place of their type's, and the highest. A higher one is lowered, with a warning
  maxTime: The longest time limit, and the default
  maxJobsPerUser: A submission beyond this many is refused, and no more of a user's runs than this run at once
  maxGpusPerUser: Work beyond it waits as `UserLimit`. One workload that is over it alone is refused
  minGpus: The fewest GPUs that a workload may ask for
  maxCpusPerGpu: The most CPUs that a pod with GPUs may ask for, or have as its limit. A `burstable` one is held to it
  maxMemoryPerGpu: The same for memory
  defaultCpusPerGpu: The CPUs that a pod with GPUs gets, as a limit, if it does not ask
  defaultMemoryPerGpu: The same for memory
  window: When work may start, such as `"22:00-06:00"`. It may cross midnight, and may end at `24:00`. By default the whole day
  days: The days on which the window opens, such as `[mon-thu, Sunday]`. Friday's night ends on Saturday. By default all
  timeZone: Of the window, such as `Asia/Taipei`. By default the server's
  atWindowEnd: With `finish`, running work is left alone. With `requeue`, it is stopped, with its grace period, and queued as its next attempt
  priceFactor: What its pools' [prices](credit.md) are multiplied by
  partition: Where its work runs on a shared Slurm pool. By default the pool's

RoutingRule:
  below: It matches work of a lower priority than this, by the spec or else its type
  queue: Where that work goes
  projects: Only these projects' work. By default all

Scheduling:
  policy: With `easy`, it is first come, first served, with one reservation and no preemption
  halfLife: In which past use loses half its weight

CreditConfig:
  warnBefore: How long before its credit runs out running work is warned

NoticeConfig:
  sendmail: The absolute path of a program that takes mail as `sendmail` does
  from: The sender's address. By default sendmail's choice
  domain: Makes the address of a user who has none
  webhook: A URL to which each notice is posted

TlsConfig:
  certificate: A PEM file with the server's own first, and then its chain. A relative path starts at the configuration file
  key: A PEM file with no passphrase

SignInConfig:
  signUp: Whether anybody may ask to become a user. At most 200 wait at a time
  requireTotp: Whether a session can do nothing but enrol for one-time codes, until it has
  sessionLength: How long a sign-in lasts
  trial: The project that a person gets whose sign-up is approved
  oidc: For [company sign-in](company-sign-in.md) by OpenID Connect

TrialConfig:
  credit: What it is granted
  length: How long it may spend
  gpuLimit: The most GPUs that it may hold. By default no limit

OidcConfig:
  issuer: Exactly as the provider's discovery document gives it. It and its endpoints are `https`, unless on loopback
  clientId: As registered with the provider
  clientSecretFile: Read at the start and at each reload. A relative path starts at the configuration file. By default none, for a public client
  caFile: The authorities to trust for the provider. `DROVER_CA_FILE` in the server's environment counts before it. By default the system's
  scopes: What to ask for. Some providers send groups only for a further scope
  usernameClaim: The claim that names a new user
  groupsClaim: The claim with a person's groups, as a list or a string. Dots lead into objects, as in `realm_access.roles`
  allowedGroups: A person must be in one of them. By default everybody whom the provider signs in
  groups: The roles that the provider's groups give

GroupMapping:
  group: One of the provider's groups
  project: The project in which its people get the role
  role: What they are there

SlurmConfig:
  commandDir: The directory of `sbatch` and the others. By default looked for
  pollInterval: How often Slurm is asked for news; 100ms to 1h
  commandTimeout: How long one of its commands may take; 100ms to 1h
  maxPendingPerUser: The most jobs that Drover keeps waiting in Slurm's queue for one user
  enforceCredit: Whether jobs that are submitted straight to Slurm are [charged](credit.md), and accounts with no credit blocked

ServerLimits:
  logSize: For each attempt's log. One that reaches it keeps its beginning and its last part
  uploadSize: For each input
  unpackedSize: For all of a workload's inputs
  setupTime: For a pod's images and data to arrive
  debugTime: The longest `debugOnFailure`. By default no limit
  idleTime: A workspace's `idleTimeout` if it gives none, and the longest that it may give

ContainerConfig:
  mirrors: For each registry, the one to ask in its place
  insecureRegistries: Those that may be asked without TLS. Docker's daemon has its own list

DataSourceConfig:
  hostPaths: The directories within which a data source may name a path

AllowedPath:
  path: A directory of the nodes
  readOnly: Whether every source within it is read-only

GatewayConfig:
  domain: Each application gets a name under this one, on the server's own listener
  ports: Without `domain`, each gets a port from this range, such as `7500-7599`. By default any that are free

SshConfig:
  enabled: Whether SSH into pods is allowed
  sshd: The path of OpenSSH's server on the nodes. By default in `/usr/sbin`, `/usr/bin` or `/usr/local/sbin`

Retention:
  deleted: How long deleted workloads stay listed
  logs: How long logs are kept after a workload ends. By default for ever
  finished: After which a completed or failed workload is deleted. By default never

MetricsConfig:
  interval: Between a pod's samples, and between scrapes of a model server; 100ms to 10m. A pod keeps the one that it started with
  retention: How far back charts go; at least 1h
  maxSize: The most that the series take on disk; at least 16Mi
  gpuIdleAfter: After which a GPU that does nothing counts as [idle](idle-gpus.md)
