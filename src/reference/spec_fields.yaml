# What each field of a spec means, under the name of its struct. The JSON Schema, the OpenAPI
# document and docs/reference/ are made from these files; after a change, run ./dev references.
#
# A description is Markdown, with links relative to docs/ and no full stop at its end. Types come
# from the structs, and so does a default that the struct holds. Any other default is the last
# sentence, and begins "By default". `_with` lists the records whose fields this one has too.

WorkloadSpec:
  name: Printable text. Names may repeat. By default made up at submission
  type: It sets the defaults of `priority` and `preemptible`. An [inference](inference.md) workload has `serving` too
  project: One of which you are a member. By default `default`
  labels: To search and filter by
  command: Text goes to the shell; a list is the argument vector
  script: A whole program that begins with `#!`, in place of `command`. Directives in it are not read
  args: The arguments of `script`, or else of the image's entry point
  software: An entry of the [catalogue](software.md), as `NAME` or `NAME:VERSION`. It fills in what the spec leaves out
  image: The [container](containers.md) image to run in
  imagePull: When the image is pulled. By default `missing`
  registryLogins: For registries that want a password
  containers: More [containers](containers.md), before or beside the main one
  shmSize: The size of a container's `/dev/shm`. By default the pod's memory
  docker: Whether a workload on the host finds [Drover's `docker`](containers.md) on its `PATH`. By default if it is a workspace or mentions `docker`
  volumes: Directories that last as long as the pod, and that its [containers](containers.md) may share
  mounts: Where the main container sees volumes
  startIn: Where the main container begins, as a path, or `image` for the image's `WORKDIR`. With either it has its image's `HOME`. By default the working directory
  probes: Its [checks](spec.md#probes) of whether it has started, is ready and is alive
  expandVariables: Whether [`$(NAME)`](spec.md#expanding-variables) is replaced
  serving: The replicas of an [inference](inference.md) workload, and [their URL](serving.md). A duration there may be up to `24h`
  resources: What each pod asks for. A [queue](queues.md) may bound it, and give other defaults
  distributed: Makes it [several pods](distributed.md) that start together
  timeLimit: For each attempt. By default no limit
  timeLimitSignal: A signal ahead of the time limit, so that the work can save itself
  gracePeriod: From TERM to KILL. By default `30s`
  retries: Further attempts after a failure. By default `0`
  debugOnFailure: How long it is [kept for inspection](debugging.md) if it fails
  idleTimeout: It is stopped when it has been [idle](workspaces.md) this long. By default none, or for a workspace `limits.idleTime`
  priority: Its place in the [queue](sharing.md). By default its queue's, or else its type's
  preemptible: Whether it may borrow idle quota, and be stopped and queued again to make room. By default its type's
  queue: The [queue](queues.md) that it waits in. By default the server's first
  pools: Where it may run, in order of preference. By default its queue's
  dependsOn: The [workloads](workloads.md) that it waits for
  dependsOnAny: One dependency that is met is enough
  singleton: It waits for your earlier workloads of the same name
  hold: It begins as `Stopped`, until resumed
  begin: The earliest start. By default at once
  array: A run for each index, such as `1-100`, `0-15:4` or `1,5,7-9`. With `%10` after them, ten run at once
  sweep: In place of `array`, [runs with values of their own](sweeps.md), sampled or from a grid or a table
  outputs: Patterns of [the files to keep](sweep-runs.md) after a success. By default all
  notify: The [notices](notices.md) to send
  env: Variables, passed byte for byte
  secrets: Variables, each with the name of the [secret](secrets.md) that is its value
  secretFiles: Variables, each with the name of a [secret](secrets.md). The variable is the path of a file that holds the value
  inputs: Files, directories and archives to put in a directory of its own. Over the API, what `POST /uploads` returned
  workDir: Its working directory. Not together with `inputs`. By default where a local CLI ran, or else a directory of its own
  dataSources: The names of [data sources](data-sources.md) of its project or department
  connections: Its [web applications](workspaces.md)
  streams: Files for its standard streams. They are relative to the working directory, and take [`%` patterns](job-scripts.md)
  batch: Set by the CLI to a [job script's](job-scripts.md) options, null where it gave none. A workload with `batch` gets Slurm's variables
  slurmOptions: Further [options for `sbatch`](spec.md#options-for-slurm) on a Slurm pool, such as `--qos=long`
  kubernetes: For a [Kubernetes pool](kubernetes-jobs.md). The project's Pod Security level bounds it
  origin: Set by a CLI on the server's machine, to where it submitted from

ResourceRequest:
  gpus: Whole GPUs, or [a part of one](spec.md#parts-of-a-gpu), such as `0.5`. By default `0`
  cpus: Its CPUs; at least 0.01. By default no limit, and it counts as 1
  memory: Its memory; at least `1Mi`. By default no limit, and it counts as 0
  exclusive: It takes all that the node has
  gpuFraction: Only this part of each of `gpus` cards
  gpuMemory: Only this much memory of each of `gpus` cards
  licenses: The [licences](queues.md) that each run holds, as a count for each name
  burstable: With it `cpus` and `memory` are only counted. The limits are then `cpuLimit` and `memoryLimit`, or its queue's maxima. On Slurm none of the three has an effect, and submission warns of that
  cpuLimit: What it is held to, if that is more than it counts for. By default `cpus`
  memoryLimit: What it is held to, if that is more than it counts for. With no `memory`, it counts for this. By default `memory`

RegistryLogin:
  registry: Its host, and its port if it has one
  username: The user to log in as
  secret: The name of the [secret](secrets.md) that holds the password

SideContainer:
  name: By which `logs`, `exec` and `shell` find it
  image: The image to run in. By default the workload's
  command: Text goes to the shell; a list is the argument vector
  args: The arguments of the image's entry point
  env: Variables, over the pod's
  init: It must complete before the next container starts. Otherwise it runs beside the main one, and is stopped when that ends
  secrets: Variables, each with the name of its secret, over the pod's
  mounts: Where it sees volumes
  startIn: Where it begins, as a path, or `image` for the image's `WORKDIR`. By default the working directory
  ownEnv: It gets none of the workload's `env` and `secrets`

Volume:
  name: Small letters, digits and `-`
  files: Each file's path in it, and its content
  secretFiles: Each file's path, and the [secret](secrets.md) that is its content
  executable: Whether its files can be run

VolumeMount:
  volume: The volume's name
  path: Where it appears. Not `/`, nor in `/proc`, `/sys`, `/dev`, `/drover`, `/.drover` or `/tmp/drover-*`
  subPath: Only this file or directory of it. A directory that is missing is made
  readOnly: Whether it cannot be written there

Probes:
  startup: The other probes wait until it has passed
  readiness: The workload is `Degraded` while it fails
  liveness: The pod is stopped when it has failed

Probe:
  command: It must exit with 0. It runs as the workload's command does, in the main container if there is one
  path: A GET of it from `port` must give a status from 200 to 399
  port: It must take a TCP connection. By default a [replica's](inference.md) own
  delay: From the command's start to the first check. By default `0s`
  period: From one check to the next. By default `10s`
  timeout: A check that takes longer is killed, and has failed. By default `1s`
  failures: How many checks in a row must fail. By default `3`

Sharing:
  users: Who may open its URL, besides the owner
  projects: The projects whose people may open its URL
  public: Whether anybody who has its URL may open it. By default `false`

Serving:
  _with: [Sharing]
  minReplicas: The fewest replicas, up to 1,000. With 0 it scales to zero. By default `1`
  maxReplicas: The most replicas. A range needs `metric` and `target`, except 0 to 1. By default `minReplicas`, and at least 1
  port: Where each replica listens. It is in `$PORT`, unless `env` sets that. By default a free one
  metric: What it scales by. `latency` cannot scale to zero
  target: For each replica, the requests under way, the requests a second, or the milliseconds for each. Above 0
  targetPercentage: The part of `target` to aim at, from 1 to 100. Not for `latency`. By default `100`
  initialReplicas: How many it begins with, within the range. It may be 0. By default `minReplicas`, and at least 1
  activationReplicas: How many a request at zero starts, within the range. By default `minReplicas`, and at least 1
  scaleDownDelay: How long a replica must be spare before it goes. By default `1m`
  scaleToZeroAfter: How long the last one stays with no request. By default `1m`
  concurrencyLimit: The requests that one replica is given at a time; 0 for no limit. By default no limit
  maxWaiting: The requests that may wait for a replica. By default `100`
  waitTimeout: How long each may wait. By default `10m`
  requestTimeout: How long a replica may take over a request. By default no limit
  drainTimeout: How long a replica that leaves has to finish its requests. By default `10m`
  rolloutTimeout: How long each replica of an update has to become ready. By default `10m`
  metricsPath: Where the [model server](model-servers.md) has its Prometheus metrics. By default found by itself

Distribution:
  framework: Whose variables the pods get, to find each other
  nodes: How many pods. By default `1`
  processesPerNode: What `torchrun` or MPI starts in each pod. By default one for each GPU, and at least one
  roles: In place of `nodes`, groups of like pods. What a role does not give is the workload's

PodRole:
  name: Such as `worker`
  replicas: How many pods it has
  command: Replaces the workload's command
  resources: Replaces the workload's resources
  image: Replaces the workload's image
  args: Replaces the workload's `args` and `command`, so the image's entry point runs, or else the `script`
  env: Adds to the workload's variables, and wins where both set one
  secrets: Adds to the workload's secrets, and wins where both set a variable
  mounts: Replaces the workload's mounts
  startIn: Replaces the workload's `startIn`
  containers: Replaces the workload's further containers
  probes: Replaces the workload's probes
  kubernetesPod: Replaces `kubernetes.pod`

TimeLimitSignal:
  signal: Such as `USR1`
  before: How long before the limit. It is sent no sooner than 10 s after the start, or half of a shorter limit
  to: Who gets it. `steps` is what `srun` started, and `all` is every process

Dependency:
  workload: An id or a name. One run of an array is `ID_INDEX`, or its own id
  outcome: What that must have done. With `corresponding`, each run waits for the run of its own index to complete
  delay: With `start`, how long to wait after it

SweepSpec:
  method: How [runs get their values](sweeps.md). By default `table` with a table, else `monte-carlo` with `samples`, else `grid`
  samples: How many to draw
  earlierSamples: Drover's record of where a Latin hypercube was added to
  seed: From which all values follow. By default drawn at submission, and recorded in the spec
  nominal: Adds run 0, with each parameter at its nominal value
  parallel: How many run at once. By default no limit
  maxFailures: How many runs may fail; one more ends the sweep. By default no limit
  stopWhen: It [stops early](sweep-runs.md) once a mean is known well enough. For `monte-carlo`, `latin-hypercube` and `sobol`
  parameters: By name. Each reaches a run as a variable. A list or one value is short for its `values`
  table: The path of a CSV file, with a run for each row
  templates: Files that each run gets with its own values filled in; a path is enough
  postProcess: A shell command that [reports results](sweep-runs.md), after the command has succeeded

StopRule:
  result: The name of the result
  within: How far the 95% confidence interval of its mean may reach to either side
  withinPercent: In place of `within`, a percentage of the mean
  minRuns: How many runs must have reported it. By default `30`

SweepParameter:
  distribution: What its values are [drawn from](sweeps.md)
  mean: Of `normal` or `exponential`
  stddev: Of `normal`
  mu: Of `lognormal`, the mean of the value's natural logarithm
  sigma: Of `lognormal`, the standard deviation of that logarithm
  rate: Of `exponential`, in place of `mean`
  shape: Of `weibull` or `gamma`
  scale: Of `weibull` or `gamma`
  alpha: Of `beta`
  beta: Of `beta`
  min: The lower end of a range, or a distribution's lower bound
  mode: The peak of `triangular`
  max: The upper end of a range, or a distribution's upper bound
  count: How many values lie evenly from `min` to `max`
  step: In place of `count`, the distance between them
  values: Its values, as they are written
  weights: Of `choice`, one for each value. They need not add up to 1
  nominal: Its value in the nominal run

TableContent:
  path: The CSV file. The CLI fills in the rest from it
  columns: The parameters' names
  rows: Each is a list of cells, or one text with tabs between them

TemplateFile:
  path: The file. The CLI fills in `content` and `executable` from it
  to: Where a run finds it. By default `path` without an ending such as `.in`
  content: Its text
  executable: Whether it can be run

Notify:
  on: What to be told of. An owner hears of `debugging` and `idle` without asking
  email: Where to mail them. By default your own address

ConnectionSpec:
  _with: [Sharing]
  name: Up to 30 small letters, digits and single hyphens, beginning with a letter
  port: On the pod's loopback. `DROVER_PORT_NAME` has it. By default a free one
  socket: In place of a port, it listens on the Unix socket at `DROVER_SOCKET_NAME`, which only its owner can reach
  path: Where the link leads. By default `/`

Streams:
  input: A file for standard input
  output: A file that gets the output, besides the log
  error: A file for errors. By default with the output
  append: With `true` the files are always appended to, and with `false` always truncated. By default the first attempt truncates, and later ones append

BatchOptions:
  jobName: From `--job-name`
  timeLimitSeconds: From `--time`; null also for no limit
  nodes: From `--nodes`
  ntasks: From `--ntasks`
  ntasksPerNode: From `--ntasks-per-node`
  cpusPerTask: From `--cpus-per-task`
  gpusPerNode: The GPUs that it asks for on each node
  memoryPerNodeMiB: From `--mem`
  memoryPerCpuMiB: From `--mem-per-cpu`
  partition: From `--partition`
  account: From `--account`
  array: From `--array`
  requeue: If true, a run is queued again after a `NodeFailure`, up to 5 times, or `retries` if that is more
  scriptPath: Where the script was read from
  interactive: It is an allocation of `salloc` or `srun`, which has no batch step
  variables: Further variables that its options call for
  request: Its options of size, and what they were read as. A Slurm pool is given the words

BatchRequest:
  options: Word for word, each as `--name` or `--name=value`
  resources: What they were read as, for each pod
  pods: How many pods they were read as

KubernetesOptions:
  namespace: The one that a manifest named. It must be its project's
  pod: Its `metadata` and `spec` are merged into the pods' template. Containers are matched by name, and the workload's own is `main`
  services: Whole Services, without selectors. They select its pods

Origin:
  directory: The CLI's current directory
  host: The CLI's host
  umask: The CLI's umask
  env: The environment that it captured. It is [stored encrypted](secrets.md), and never reported
  secrets: The values of a manifest's Secrets, by `NAME/KEY`. They are kept as `env` is
