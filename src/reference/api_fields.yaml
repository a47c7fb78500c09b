# What each field of the API's requests and replies means. spec_fields.yaml says how this file is
# written.

Page:
  total: How many there are, on all pages

ErrorReport:
  error: Why the request was refused
ErrorDetail:
  code: The kind of error, as a fixed word such as `NotFound`
  message: What went wrong
  hint: What to do about it; may be empty
  field: The key at fault, such as `resources.gpus`
  line: Its line in the body, from 1

Resources:
  gpus: GPUs, or parts of them
  cpus: CPUs
  memory: Memory

# Workloads

Standing:
  phase: Its [phase](workloads.md)
  reason: Why it is in that phase, as a fixed word
  message: The same as a sentence
  exitCode: How it ended; 128 + N after signal N
  signal: That N, as against an exit with such a code
  attempt: Which attempt, from 1
  startedAt: When it started
  finishedAt: When it ended
WorkloadReport:
  _with: [Standing]
  id: Its id
  index: Set when one run of an array was asked for
  engineId: Slurm's job id or the local process id of the latest attempt. An array has none, but each of its runs has
  uuid: An id that no other server gives
  name: Its name, which others may have too
  type: Its type
  project: Its project
  user: Its owner
  pool: Its pool, once it has one
  queue: Its queue
  priority: The priority in force
  preemptible: Whether it may be preempted
  category: Its type's category
  engine: That of its pool; until it has one, that of all the pools that it may use, if they agree
  external: Whether it was submitted straight to the engine
  namespace: Its namespace, on Kubernetes
  createdAt: When it was submitted
  deletedAt: When all of it had been removed
  expectedStart: By predicted run times, while it waits
  debugUntil: Until when it is [kept for inspection](debugging.md)
  runSeconds: How long it has run
  pendingSeconds: How long it has waited
  cost: So far, before refunds
  resources: What the pods of one run hold, or else will count for
  runs: For an array as a whole. An inference workload counts the replicas that it wants, and `ID_N` names one
  array: The indexes of an array's or a sweep's runs
  addedIds: The blocks of ids of runs that were added later
  sweep: For a sweep as a whole, its progress
  policy: Why its pools are in their order, if a [policy](policies.md) chose it
  serving: For an inference workload, how many replicas are ready, and how a rollout stands
  idleGpus: How many of its GPUs are [idle](idle-gpus.md), unless it has none or nothing measures them
  department: Its project's, now
  guaranteedUntil: When its pool's `minRunTime` stops protecting it, or the first of its runs. Null unless it is preemptible and that is still to come
  footprint: What it asks for, and what it holds now
  architecture: It is `Distributed` if a run has several pods
  images: Those of its pods' main containers; none on the host
  revision: Of its spec, from 1
  workDir: Its working directory
  spec: Its spec. Only the owner and administrators see its `env`, its script and its templates' `content`
  pods: Those of the latest attempt; of an array, up to 100 live ones
  lastLines: The end of the log of the pod that failed first among several
  connections: Its web applications
  warnings: About the request that this answers
WorkloadList:
  _with: [Page]
  workloads: This page. Their specs have no `script`, and their sweeps no `rows` or `content`
RunCounts:
  total: All the runs
  pending: Those that wait
  running: Those that have a pod
  completed: Those that succeeded
  failed: Those that failed
  stopped: Those that were stopped
IdBlock:
  position: Of its first run, among the sweep's
  id: That run's id
  count: How many runs it has
Footprint:
  runningPods: The pods that run now
  requestedPods: Over all its runs, or the replicas that it wants
  requested: By one run
  allocated: To all its runs, now
  gpuMemoryRequested: By one run, if it asks for GPUs by their memory
  gpuMemoryAllocated: To all its runs; null if a card's size is unknown
ServingReport:
  desiredReplicas: How many it wants
  readyReplicas: How many take requests
  revision: The one that serves
  rollingOut: The revision that is taking its place
  dropped: The revision of the last rollout, if that failed
  whyDropped: Why it failed
SweepReport:
  notNeeded: Of the stopped runs, those that its stop rule spared
  expectedEnd: While runs are going, once some have ended
  precision: Where its stop rule stands
PrecisionReport:
  result: The result that the rule is about
  runs: Those that have completed with a number for it
  mean: Their mean
  halfWidth: Of the mean's 95% confidence interval
  target: The half-width that is narrow enough
  isMet: Whether the rule is met
Connection:
  _with: [Sharing]
  name: Its name in the spec
  url: Its [URL](workspaces.md), which takes the API's token. Empty while it has no address
  port: Its port in the pod
PodReport:
  _with: [Standing]
  name: Its name
  index: Of its run, in an array
  rank: Its number among the attempt's pods, from 0
  role: Its role, if it has one
  pool: Its pool
  node: Its node. On a shared pool it is empty until the pod starts, as is `host`
  host: Its name among the attempt's pods; its node's, if it is alone
  resources: What it holds
  gpus: Its cards' numbers on the node. Empty on Slurm, which picks them
  failedFirst: Whether it was the first of the attempt's pods to fail
  revision: Of the spec that it runs
  checkpointAt: When it last marked a checkpoint
  image: That of its main container
  containers: Their names; none on the host
  engineName: Of its Pod on Kubernetes
  used: What it used, once it has ended
PodList:
  _with: [Page]
  pods: This page
Consumption:
  seconds: For how long it was measured. What could not be measured is left out
  cpuSeconds: CPU time
  peakCpus: The most over one interval between samples
  peakMemory: The most memory at one time
  received: Over the network
  sent: Over the network
  gpuUtilization: The mean percentage over its time and its cards
  gpusUsed: How many of its cards ever did anything
  peakGpuMemory: The most on any one card
  gpuMemory: What one of its cards has
  gpuJoules: Its cards' energy; of a shared card, in proportion to its part
RunReport:
  _with: [Standing]
  index: Its index in the array
  id: Its own, among those that its array reserves
  cost: So far
  hosts: Of its latest attempt's pods
  engineId: The engine's own id for its latest attempt
RunList:
  _with: [Page]
  runs: This page
AttemptReport:
  _with: [Standing]
  workload: The workload's id
  id: The run's own, or else the workload's
  index: Of its run, in an array
  indexes: In place of `index`, the runs of an array that nothing has happened to singly
  superseded: Whether a later attempt has followed it
  uid: The Unix account that it runs as
  queue: Its queue
  timeLimit: Its time limit
  since: When it entered its phase
  expectedStart: By predicted run times, while it waits
  cost: Of this attempt and those before it
  waitsFor: The dependencies that it waits for
  pods: Where its pods are
  steps: What `srun` started, if `steps` was asked for
  engineId: The engine's own id for it
HostShare:
  node: The pod's node
  host: Its name among the attempt's pods
  resources: What it holds there
  gpus: Its cards' numbers on the node
AttemptList:
  attempts: By workload, run and attempt
  workloads: Theirs, and any that was asked for by its id
  next: Give it as `after` for more
StepReport:
  _with: [Standing]
  id: From 0 in each attempt; the 3 of Slurm's 12.3
  name: Its name
  hosts: Where its tasks run
  tasks: How many it has
  cpus: On all its hosts together
  gpus: On all its hosts together
StepList:
  _with: [Page]
  steps: This page
Event:
  id: Its number; later events have higher ones
  createdAt: When it happened
  type: Whether it is a warning
  phase: Set if the event is the entry into that phase
  reason: What happened, as a fixed word
  message: The same as a sentence
  attempt: In which attempt
EventList:
  _with: [Page]
  events: This page
History:
  _with: [Page]
  history: This page of the events that changed the phase
SignalRequest:
  signal: Such as `USR1`, or its number
  to: Who gets it. `steps` is what `srun` started, and `all` is every process. By default `command`
WaitReport:
  id: The workload's; null in a dry run
  phase: The workload's; null in a dry run
  project: Its project, once defaults are applied
  queue: Its queue, once defaults are applied
  priority: Its priority, once the defaults of its type and queue are applied
  preemptible: Whether it may be preempted, once those are applied
  policy: Why its pools are in their order, if a policy chose it
  startsNow: It starts at once, or as soon as those in `preempts` have stopped
  reason: What blocks it, as a fixed word
  message: The same as a sentence, with the numbers
  expectedStart: By predicted run times; null if it cannot be estimated
  reservedStart: By time limits, if room is reserved for it
  hourlyCost: For an hour of one run, in the dearest of its pools
  maxCost: The most that it can [cost](credit.md); null if it has a price and no time limit
  holders: The running workloads that hold what it needs
  preempts: Those that would be stopped for it
  suggestions: Changes with which the scheduler, when tried, started it
  warnings: As for a submission
  sweep: In the dry run of a sweep, its first samples and files
HolderReport:
  id: The workload's. Those of projects that the caller is not in, and any after the first 100, are summed up in one entry that has no id or names
  name: Its name
  project: Its project
  user: Its owner
  runs: How many of its runs
  resources: What they hold
  endsBy: By its time limit
Suggestion:
  message: The change, as a sentence
  flags: For `drover submit` or `drover update`
  patch: The same, as a JSON merge patch of the spec
  preemptions: How many it takes
Occupancy:
  runningRuns: How many runs have pods
  pendingRuns: How many wait
  allocated: What they hold
  pending: What they wait for. A request by GPU memory counts for no GPUs here
SummaryReport:
  _with: [Occupancy]
  workloads: How many the caller may see
  phases: Those that have any
  projects: Those that hold or wait for anything, and first who holds the most
  users: The same for users
NamedOccupancy:
  _with: [Occupancy]
  name: The project's or the user's
PhaseCount:
  phase: A phase
  workloads: How many are in it
Structure:
  workload: The root of its tree
  endpoints: Its URLs
  objects: Its objects on Kubernetes
  warnings: What the tree lacks, and why
Element:
  phase: Null for a role
  requested: By all its pods together
  allocated: What they hold
  requestedPods: How many it asks for
  runningPods: How many run
  id: Such as `role/worker`
  kind: What it is
  name: Its name
  node: A pod's node
  object: The id of the object on Kubernetes that it is
  children: Its parts
EngineObject:
  id: Such as `Job/drover-12-worker`
  kind: Its kind in Kubernetes
  name: Its name there
  owner: The id of the object that owns it
EndpointReport:
  name: The connection's name
  url: Its URL
ConnectionReport:
  _with: [Standing]
  workload: The id of its workload, whose phase it shows
  workloadName: That workload's name
  user: Its owner
  name: The connection's name
  url: Empty while it has no address
  ready: Whether its application listens; only if one workload was named
  problem: Why not. Waiting may help if the `code` is `Unavailable`
ConnectionList:
  _with: [Page]
  connections: This page
TicketRequest:
  workload: Its id or its name
  connection: Needed if it has several
TicketReport:
  workload: The workload's id
  connection: The connection's name
  link: It signs one browser in
  expiresAt: Until when it does
  tunnelHost: The link's host through [a tunnel](laptop.md)
SshReport:
  enabled: Whether the server allows [SSH into pods](ssh.md)

# Files

FileEntry:
  name: Its name in its directory
  type: What it is
  size: In bytes
  modifiedAt: When it was last written
  executable: Whether it can be run
FileList:
  _with: [Page]
  files: This page
UploadReport:
  input: What to put in a spec's `inputs`
  size: In bytes
MatchList:
  matches: In the order in which they were found
  next: Where the search would go on; null at its end
  size: Of the whole file, in bytes
LineMatch:
  offset: Of the text's last occurrence in the line
  line: Without escapes, and cut to 200 bytes on each side of the text
SpecReadingList:
  _with: [Page]
  specs: One for each workload of the file
SpecReading:
  spec: It can be submitted
  totals: What one run asks for
  warnings: What was ignored, or would be refused
  batch: A job script's options
  sweep: A sweep's first samples and files
  lines: The line that gave each field, by which a later error's `field` is found
SpecTotals:
  pods: Its pods
  gpus: The GPUs of all of them
TableReading:
  table: To put in `sweep.table`
  warnings: What was left out, or may be misread

# Sweeps

SweepPreview:
  method: The method in force
  runs: How many it has
  seed: Null if nothing is drawn
  seedGiven: If not, a submission draws another
  parameters: Their names
  samples: The first runs
  files: The templates, as run 1 gets them
PreviewedRun:
  index: The run's
  values: By parameter
PreviewedFile:
  path: Where the run finds it
  content: Its text
  truncated: Whether that was cut short
SweepResults:
  id: The sweep's
  method: Its method
  seed: Its seed
  sampling: What an interval is worth. It is as stated for `random` runs, usually too wide for `stratified` ones, and for `fixed` ones holds only if they act as draws
  counts: Of all runs, whatever the filter
  parameters: Their names
  results: Their names
  statistics: For each result, over the completed runs other than the nominal one
  notes: What to bear in mind, in sentences
  total: How many rows pass the filter
  runs: This page of rows
ResultRow:
  index: The run's
  phase: Its phase
  reason: Why it is in that phase
  exitCode: How it ended
  runSeconds: Once it has ended, if it ever ran
  cost: So far
  parameters: Its values by name. One is a number if it reads as one, but `007` is text
  results: Its results by name, in the same way
ResultStatistics:
  name: The result's
  count: The runs that gave a finite number
  missing: Those that gave nothing
  nonNumeric: Those that gave text
  nonFinite: Those that gave an infinity or NaN
  sampleSize: Of `count`, those behind the mean, the spread, the percentiles and the histogram
  mean: With its interval
  stddev: The standard deviation
  variance: Its square
  min: The lowest value
  max: The highest value
  percentiles: Some percentiles
  histogram: The counts in bins of one width, from `min` to `max`
  lowest: The runs with the lowest values
  highest: The runs with the highest values
  nominal: The nominal run's value
  convergence: If asked for, the mean as it grew, at up to about 130 points. It ends at `sampleSize`
  influences: How much each parameter matters, the strongest first
  correlatedRuns: How many runs those rest on
  chanceCorrelation: The size of rank correlation that a parameter with no effect exceeds one time in 20
  groups: The samples of a Saltelli design
Estimate:
  value: The figure
  low: The lower end of its 95% confidence interval
  high: The upper end
Percentile:
  percent: Which one
  value: Its value
RankedRun:
  index: The run's
  value: Its result
RunningMean:
  runs: The first so many, in the order of their indexes
  mean: Their mean
Influence:
  parameter: Its name
  rankCorrelation: If its values are numbers
  correlationRatio: If they are text; from 0 to 1
  categories: If they are a few texts
  firstOrder: Its first-order Sobol index
  totalOrder: Its total Sobol index
CategoryMean:
  value: One of the parameter's texts
  count: The runs that had it
  mean: Their mean result
SampleGroups:
  complete: The samples of which each run has given a number
  incomplete: The others

# Metrics

MetricsReport:
  workload: Such as `12` or `12_3`
  name: Its name
  phase: Its phase
  element: The part of its structure that is charted
  start: It may be a little earlier than asked, so that steps hold whole roll-ups
  end: The end of the range
  stepSeconds: The time that one value covers
  views: All that there are
  charts: Those that were asked for
  measurements: Their lines
  warnings: What is missing, and why
MetricView:
  name: For the parameter `view`
  title: For a heading
  applies: Whether it suits this workload
Chart:
  id: Such as `resources/cpu`
  view: Its view's name
  title: For a heading
  kind: A `histogram` has a measurement for each bucket, whose one value is the number of requests in the range that took no more seconds than its label `le`
  unit: Of its values
  types: The metric types in it
  available: Whether it has data
  reason: Why it is not available, or what it lacks
Measurement:
  type: Such as `CPU_USAGE_CORES`
  labels: What tells it from the others of its type
  chart: Its chart's id
  title: For a legend
  unit: Of its values
  values: A step with no reading has none
MetricValue:
  timestamp: The end of its step
  value: The reading
TopList:
  _with: [Page]
  workloads: This page
TopEntry:
  id: The workload's
  name: Its name
  type: Its type
  project: Its project
  user: Its owner
  phase: Its phase
  pods: How many it has now
  allocated: What they hold
  cpus: In use, by the latest samples. Here and below, what nothing measures is null
  memory: In use
  gpuUtilization: The mean percentage over its cards
  gpuMemory: In use
  gpuMemoryAllocated: What its cards, or parts of them, have
  watts: Its cards' power
  idleGpus: How many are [idle](idle-gpus.md)
HeldGpuList:
  _with: [Page]
  gpus: One for each card of each pod, in the workloads that the caller may see
HeldGpu:
  workload: The workload's id
  name: Its name
  project: Its project
  user: Its owner
  pod: The pod's name
  pool: Its pool
  node: Its node
  index: The card's number on the node; null where a cluster picks the cards
  allocated: The pod's part of the card
  memoryAllocated: That part's memory
  utilization: A percentage, by the latest sample. Here and below, what nothing measures is null
  memory: In use
  watts: Its power
  idleSince: Set once the card counts as [idle](idle-gpus.md)
EfficiencyReport:
  id: The workload's
  index: Set when one run was asked for
  revision: The one that `resources` and `advice` are about
  attempts: How many of that revision's attempts were read
  partial: It has more attempts than were read
  resources: What one pod asked for against what it used
  cpuSeconds: Summed over the pods of all attempts that were read, of any revision
  receivedBytes: Summed likewise
  sentBytes: Summed likewise
  onlyTcp: Those two are a lower bound, from the connections that samples saw. It is false on Kubernetes
  gpuEnergy: What its GPUs took
  cpuEnergy: What its CPUs took
  advice: A better request
  flags: Those of `advice` with their values, for `drover submit`, `copy` or `update`
  notes: Sentences, such as why there is no advice
ResourceUse:
  resource: It is `cpus` in cores, `memory` in bytes, `gpus` in cards, `gpu-memory` in bytes of one card, or `time` in seconds
  role: Empty unless the role has resources of its own
  asked: What the spec asks for
  mean: The mean use
  peak: The highest use
  percent: Of `asked`; the mean for CPUs and GPUs, and else the peak
  unavailable: Why it has neither mean nor peak
Energy:
  joules: The energy
  unavailable: Why there is no figure
Advice:
  field: A field of the spec
  value: A better value for it
  flag: Empty if no flag sets that field
  reason: Why it is better

# Projects and departments

Amounts:
  gpus: A bound on GPUs. By default none
  cpus: A bound on CPUs. By default none
  memory: A bound on memory. By default none
Allowance:
  quota: In each pool, what is guaranteed, and the most that non-preemptible work may hold
  limit: In each pool, the most that all work may hold. One below its quota is refused
Unit:
  _with: [Allowance]
  name: Up to 63 letters, digits, `-`, `_` and `.`, beginning with a letter or a digit; not `none`. It cannot change
  weight: Its [part of what is idle](sharing.md), among those of its rank; 0, or from 0.001 to 1,000,000. By default `2`
  rank: A higher rank is lent all that it wants first. By default `medium-low`
  pools: By pool, a `quota` and a `limit` whose parts replace the general ones
Project:
  _with: [Unit]
  department: The one that it belongs to
  members: Users' names. The project `default` needs none
  administrators: Each must be among the `members`
  viewers: None may be in another list
  slurmAccount: The [Slurm account](slurm-cluster.md) that its jobs run under. Only the server's administrators set it. By default its name, if Slurm has that account
  discovered: It stands for a Slurm account, whose users are its members. A request cannot change it, or them
  namespace: An existing namespace on [Kubernetes](kubernetes-cluster.md) for its pods. Only the server's administrators set it. By default one that Drover makes
  podSecurity: What those pods may do. Only the server's administrators set it. By default `baseline`
  idleGpus: Its [rule for idle GPUs](idle-gpus.md)
  policy: Its [policy](policies.md)
ProjectReport:
  _with: [Project]
  shares: How it stands in each pool
  warnings: About the change that this answers
ProjectList:
  _with: [Page]
  projects: This page
Department:
  _with: [Unit]
  administrators: They administer each of its projects too
  viewers: They view each of its projects too
DepartmentReport:
  _with: [Department]
  projects: Those of its projects that the caller may see
  shares: How it stands in each pool
  warnings: About the change that this answers
DepartmentList:
  _with: [Page]
  departments: This page
Share:
  pool: The pool's name
  allocated: What its work holds
  nonPreemptible: The part of that which cannot be preempted
  pending: What it waits for, within its limit
  fairShare: Its quota and its part of what is idle, as far as it wants them
RoleRequest:
  role: The [role](people.md) to give. In a department it is `viewer` or `administrator`. By default in a project, at least `member`
IdleGpuRule:
  after: How long all of a run's GPUs may be idle; at least `1s`
  action: What then becomes of the run. By default `stop`
  warnBefore: The least time between the warning and the action; under `after`. By default `5m`, or half of `after` if that is less
  types: The workloads that it is for. By default all but inference
TypeDefaults:
  type: The type
  category: Its category
  priority: Its workloads' priority, unless they or their queue give one
  preemptible: Whether they may be preempted, unless they say
WorkloadTypeList:
  _with: [Page]
  workloadTypes: This page
PriorityClass:
  name: The priority
  value: Its number in Run:ai
WorkloadPriorityList:
  _with: [Page]
  workloadPriorities: This page

# Credit

CreditTerms:
  overdraft: How far below zero its wallet may go. Only the server's administrators set it
  monthlyBudget: The most that it may spend in a month. Only the server's administrators set it
  memberBudgets: The same for members, by user
  endsAt: When it can spend no more. Only the server's administrators set it
Outlook:
  monthlyBudget: The most that may be spent in a month
  spentThisMonth: Running work included
  hourlyCost: Of what is running
  canSpend: Whether work can draw on the wallet
  lastsUntil: Until when, as things are; null if for ever
  message: What ends its spending, or has
CreditReport:
  _with: [Outlook]
  project: Its name
  balance: Of the project's own wallet, less `accruing`
  accruing: What the running work on that wallet has cost so far
  inSubWallets: The sub-wallets' balances together
  overdraft: How far below zero the wallet may go
  endsAt: When it can spend no more
  members: Those with a sub-wallet or a budget that the caller may see
MemberCredit:
  _with: [Outlook]
  user: The member
  balance: Of their sub-wallet
CreditList:
  _with: [Page]
  projects: This page
CreditRequest:
  amount: Text or a number. Only a refund may leave it out, for all that is left
  note: For the ledger
TransferRequest:
  _with: [CreditRequest]
  to: The member whose sub-wallet gets it from the project's wallet
  from: In place of `to`, the member whose sub-wallet gives it back
LedgerEntry:
  id: Its place in the ledger
  at: When it was made; of a charge, the start of what it is for. That lies within one month, in UTC
  kind: What it is
  from: The account that gave, such as `issued`, `project:vision` or `project:vision/ann`
  to: The account that got, such as `spent`
  amount: Always positive
  project: The project's name
  user: Whose work or sub-wallet it concerns
  author: Who made it, unless it is a charge
  note: Its author's note
  workload: Of a charge or a refund, the workload's id
  index: Of a charge, the run's index
  attempt: Of a charge, the attempt
  pool: Of a charge, where it ran
  until: Of a charge, the end of what it is for
  rate: Of a charge, the price of an hour
EntryReport:
  _with: [LedgerEntry]
  balance: The project's, at the time of the reply
Statement:
  _with: [Page]
  project: Its name
  user: The one that was asked for
  month: The one that was asked for
  openingBalance: Of the project's wallets together; with a user, of their sub-wallet, if they ever had one
  closingBalance: The same at its end
  granted: Summed over all its entries, not only this page
  withdrawn: Summed likewise
  charged: Summed likewise
  refunded: Summed likewise
  entries: This page
UsageList:
  _with: [Page]
  groupBy: The keys by which it is grouped
  usage: This page
UsageReport:
  month: Null unless it is grouped by month
  project: Null unless it is grouped by project
  user: Null unless it is grouped by user
  pool: Null unless it is grouped by pool
  attempts: How many have ended
  gpuHours: Hours of one GPU
  cpuHours: Hours of one CPU
  memoryHours: Hours of 1Gi
  cost: What they were charged

# People

UserSettings:
  name: The user's name
  email: Their mail address
  administrator: Whether they administer the server. By default `false`
  unixAccount: The account that their work [runs as](people.md)
UserReport:
  _with: [UserSettings]
  state: Whether they may sign in
  createdAt: When they were made a user
  hasPassword: Whether they have chosen one
  hasTotp: Whether they use one-time codes
  recoveryCodesLeft: How many are unused
  oidc: Their account at the [company's provider](company-sign-in.md)
  projects: Those that they may submit to
  roles: What they are in projects and departments
  warnings: About the change that this answers
UserList:
  _with: [Page]
  users: This page
CallerReport:
  _with: [UserReport]
  needsTotp: Until they have enrolled, this session can do nothing else
  readOnly: Whether the request's token can only read
  tokenId: Of the request's session or API token
RoleReport:
  project: The project, if it is a role in one
  department: Or else the department
  role: What they are there
OidcAccount:
  issuer: The provider
  subject: Its id for the person
InvitationRequest:
  _with: [UserSettings]
  project: One to make them a member of
  expiresIn: How long the link works. By default `7d`
LinkReport:
  user: Whom it is for
  link: It works once. Its secret is in its fragment
  expiresAt: Until when
LinkRedemption:
  secret: What follows the link's `#`
  password: The one to set
LinkSignInRequest:
  secret: What follows the link's `#link=`
  code: From the authenticator, or a recovery code, if one is due
SignUpRequest:
  name: The user name that is asked for
  email: Their mail address
  password: The one to set
Approval:
  unixAccount: The account that their work is to run as
SignInRequest:
  user: The user's name
  password: Their password
  code: From the authenticator, or a recovery code
SessionReport:
  user: Who is signed in
  token: The bearer token
  expiresAt: When the session ends
  needsTotp: Until they have enrolled, the session can do nothing else
PasswordChange:
  currentPassword: Needed if they have one
  password: The new one
TotpEnrollment:
  secret: In base 32
  uri: The same for an authenticator
  qrCode: The rows of the QR code of `uri`, with 1 for dark and 0 for light
TotpCode:
  code: From the authenticator. To disable it, a recovery code will do
RecoveryCodes:
  recoveryCodes: Each works once in place of a code
SignInMethods:
  signUp: Whether anybody may ask to become a user
  oidc: Whether there is company sign-in
OidcFlowRequest:
  preferDevice: Use the device flow, if the provider allows it. By default `false`
  returnPath: A path of this server, where a browser is sent with the confirmation
OidcFlowReport:
  flow: A secret, by which whoever began the flow finishes it
  kind: Which flow it is
  url: What to open in a browser
  userCode: What to enter there, in a device flow
  expiresAt: When the flow ends
OidcPoll:
  flow: The flow's secret
OidcProgress:
  ready: Whether the provider has finished
  retryIn: If not, when to ask again
OidcSignInRequest:
  flow: The flow's secret
  confirmation: What the browser was given. A device flow has none
  code: From the authenticator, or a recovery code
OidcLinkRequest:
  subject: The provider's id for the person
TokenRequest:
  user: Only an administrator may name another. By default the caller
  name: To tell it from others
  readOnly: Whether it can only read. By default `false`
  expiresIn: How long it works. By default as long as the caller's own token
TokenReport:
  id: By which it is revoked
  name: Its name
  user: Whose it is
  kind: All but `api` and `session` are the secrets of links, and open no route
  readOnly: Whether it can only read
  createdAt: When it was made
  expiresAt: When it ends
  token: Only in the reply that creates it
TokenList:
  _with: [Page]
  tokens: This page
PassRequest:
  target: A path under `/api/v1/`, with its query
  fileName: With it, a reply that succeeds is an attachment of that name
PassReport:
  url: One `GET` of it stands for the target
  expiresAt: Until when
AuditList:
  _with: [Page]
  entries: This page
AuditEntry:
  id: Its place in the log
  at: Its time
  user: Who acted; null for a stranger. For a sign-in, a sign-up or a link that succeeded, its user
  knownBy: How they were known. It is `none` if the request had no valid token or needed none, and `server` for the server's own acts
  token: The id of the session or token
  source: The client's address, or `uid N` on the socket. Behind a proxy, the proxy's address
  action: The route's `operationId`, such as `stopWorkload`
  object: What it was done to, such as `workloads/41` or `projects/vision/members/ada`
  project: That object's project
  summary: The fields that the request gave
  outcome: It is `failed` if the fault was the server's
  error: The error's code

# Secrets, data sources, software and templates

Saved:
  user: Whose it is, unless it is a project's
  project: Whose it is, unless it is a user's
  updatedAt: When it was last set
  updatedBy: By whom
SecretReport:
  _with: [Saved]
  name: Its name
SecretList:
  _with: [Page]
  secrets: This page
DataSource:
  name: Up to 63 small letters, digits and `-`
  description: One line
  mountPath: Where a container sees it. By default `/data/NAME`
  readOnly: Whether workloads [cannot write](data-sources.md) to it
  hostPath: A directory or a file of the nodes. A source has this, or one of the next five
  git: A repository
  s3: A bucket
  secretFiles: Each file's name, and the secret that it holds
  configFiles: Each file's name, and its content, byte for byte. Whoever sees the source can read it
  pvc: A PersistentVolumeClaim in the namespace of the workload's project
GitSource:
  url: With `https://`, `http://` or `ssh://`, or as `USER@HOST:PATH`
  revision: A branch, tag or commit. By default the repository's own branch
  username: The token's user. By default `oauth2`
  tokenSecret: The secret with a token or password
S3Source:
  endpoint: The server's URL. By default Amazon's
  region: The bucket's region. By default `us-east-1`
  bucket: Its name
  prefix: The folder of it to copy
  accessKeySecret: The secret with the access key; none for a public bucket
  secretKeySecret: The secret with the secret key
DataSourceReport:
  _with: [DataSource]
  project: Whose it is, unless it is a department's
  department: Whose it is, unless it is a project's
  kind: Which kind it is
  updatedAt: When it was last changed
  updatedBy: By whom
  warnings: About the change that this answers
DataSourceList:
  _with: [Page]
  dataSources: This page. Each has the `mountPath` and `readOnly` that are in force
Software:
  _with: [WorkloadSpec]
  title: For a list. The entry's spec fields are defaults for its workloads
  description: What it is
  versions: The first is the default
  credentials: The secrets that its workloads get as variables
  policy: The [policy](policies.md) that binds its workloads
  source: Set by the server, to where the entry comes from
AddedSoftware:
  _with: [Software]
  warnings: About its policy
SoftwareVersion:
  name: What follows the colon in `software`
  image: Replaces the entry's image
  command: Replaces the entry's command
  env: Replaces the entry's variables
Credential:
  variable: The variable that holds it
  secret: The secret's name, unless the workload names another for the variable
  title: For a form
  description: What it is, and where to get it
  optional: It is given only to those who have it
  registry: Set if it is the password for this registry
  username: The user at that registry
SoftwareList:
  _with: [Page]
  software: This page
Template:
  _with: [Saved]
  name: Its name
  description: What it is for
  spec: Send it to `POST /workloads` to submit it
  warnings: Only in the reply to saving it
TemplateList:
  _with: [Page]
  templates: This page
TemplateRequest:
  workload: The id or the name of the one whose spec is saved
  description: What it is for

# Hardware

HardwareList:
  _with: [Page]
  hardware: This page
HardwareSetSummary:
  name: The set's
  kind: What its figures are
  provider: Whose they are
  currency: Of prices
  source: Who published them
  date: When they held, as `2026`, `2026-07` or `2026-07-15`; empty if that is not known
  figures: How many it has
  importedAt: Null for one that is shipped
  notes: What the import left out
PoolPolicy:
  objective: By which pools are [ranked](advice.md)
  pools: Only these; with no objective, in this order
  benchmark: The benchmark or [profile](profile.md) that judges performance
  architectures: Only these GPU models
  providers: Only these providers
  regions: Only these regions
  tiers: Only these tiers
  maxPrice: For an hour of one run
  maxCarbonIntensity: Grams of CO2 for a kWh
  minPerformance: A score from 0 to 100
  minMaturity: A score from 0 to 100
  patience: How long a run waits in a cluster's own queue before it may leave. By default `10m`
AdviceRequest:
  _with: [PoolPolicy]
  job: What is to run
  project: Whose measurements count
  queue: Whose pools and price factor count
  poolsOnly: Leave out the catalogue's machines
  cleanOnly: Only the options that count as [clean](advice.md)
  paretoOnly: Only the options on the Pareto front
  weights: Of the scores, which rank the options if there is no objective
  currency: That of `rates`, and of `maxPrice` beside a catalogue. By default `USD`
  rates: What one unit of each other currency is worth
  limit: How many options of each ranking; 0 for all. By default `15`
JobShape:
  gpus: Of each node. By default `0`
  cpus: Of each node
  memory: Of each node
  gpuMemory: What each GPU must have
  nodes: How many. By default `1`
  runs: How many. By default `1`
  time: Of one run
  timeOn: The pool or architecture on which it takes that time. By default the same on all
ScoreWeights:
  performance: Its weight. By default `1`
  maturity: Its weight. By default `1`
  value: Its weight. By default `1`
  sustainability: Its weight. By default `1`
HardwareAdvice:
  request: What was asked
  createdAt: When
  rankings: Each holds options that can be compared with each other
  notes: What to bear in mind
OptionRanking:
  currency: Empty if it spans several, which the ranking then does not depend on
  rankedBy: What it goes by
  options: The best first
  total: How many there are, beyond the limit too
  unranked: How many lack what the ranking goes by
HardwareOption:
  rank: Null if it lacks what the ranking goes by
  pool: Empty for one of the catalogue
  architecture: Its GPUs' model
  provider: Whose it is
  region: Where it is
  tier: The terms on which it is had
  term: How long a reservation lasts
  machine: The provider's name for the machine
  machines: How many one run takes
  currency: Of its price and cost
  price: For an hour of one run
  speed: Only its ratio to another option's has a meaning
  otherScale: The speed was compared at a size that is not the job's
  watts: Its power
  carbonIntensity: Grams of CO2 for a kWh
  maturity: Its record in service
  clean: Whether it counts as [clean](advice.md)
  co2GramsPerHour: What an hour of one run emits
  seconds: Of one run
  cost: Of all runs
  co2Grams: Of all runs
  scores: Its [scores](advice.md)
  pareto: Whether it is on the Pareto front; null if it lacks what that goes by
Provenance:
  sources: Where the figure comes from
  note: How it was reached, or why there is no data
Figure:
  _with: [Provenance]
  value: Null if there is no data
MoneyFigure:
  _with: [Provenance]
  value: The amount
Citation:
  source: Who published it
  date: Empty if it is not known
OptionScores:
  performance: From 0 to 100; null if there is no data
  maturity: Likewise
  value: Likewise
  sustainability: Likewise
  overall: The four, weighted
ProfileRequest:
  spec: The workload to time
  pools: Where to run it. By default the spec's, or else all of its queue's
  gpus: The sizes to try. At most one of `gpus`, `cpus` and `nodes` is given
  cpus: The sizes to try
  nodes: The sizes to try
  repeats: How many runs at each point. By default `1`
  together: Its runs need not take turns. By default `false`
Profile:
  id: Null in a dry run
  name: Of its spec, and of its measurements as a benchmark
  project: Its project
  user: Its owner
  createdAt: When it was submitted
  varies: What its sizes count
  repeats: How many runs at each point
  points: Each size in each pool
  runs: How many are in each phase
  expectedEnd: Null until a run has a time, or while none runs
  cost: So far
  maxCost: The most that it can cost
  costBasis: What costs are compared in. It is hours where no pool has a price
  warnings: About the request that this answers
ProfileList:
  _with: [Page]
  profiles: This page
ProfilePoint:
  pool: Its pool
  size: Its size
  resources: Of all the pods of one run
  hourlyCost: Of one run
  maxCost: Of all its runs; null with a price and no time limit
  refusal: Why it cannot run
  state: Where it stands
  runs: Its runs
  seconds: The median of the runs that have a time
  cost: Their median cost
  resourceHours: Of its GPUs, or of its CPUs if it has none
  speedup: Over the smallest size that its pool has measured
  efficiency: The speed-up over the growth in size; 1 is perfect
  pareto: Whether no other point is as fast and as cheap
ProfileRun:
  workload: Its id
  phase: Its phase
  reason: Why it is in that phase, as a fixed word
  message: The same as a sentence
  seconds: Only if it completed, unchanged and at its first attempt
  cost: So far
  startedAt: When it started
  replacedBy: The workload that a resume submitted in its place. Only its cost then counts

# The server

ServerStatus:
  version: Drover's version
  host: The server's host
  pid: Its process id
  home: Its `DROVER_HOME`
  config: The path of its configuration file, which need not exist
  url: Where people reach it
  startedAt: When it started
  user: The caller
  administrator: Whether the caller is one
  pending: How many runs wait
  running: How many run
  warnings: What needs attention
SnapshotReport:
  path: A consistent copy of the database, for the caller to remove
PoolList:
  _with: [Page]
  pools: This page
PoolReport:
  name: Its name
  engine: What runs its work
  nodes: Its nodes
  price: What it charges
  mode: Whether Drover or the cluster decides what runs
  partition: On Slurm, its partition
  workDir: On Slurm, the directory that its nodes see
NodeReport:
  name: Its name
  capacity: What it has
  allocated: What is taken; on a cluster, by other people's jobs too
  gpus: Its cards
  limits: Which limits are enforced there
  drain: Set if it takes no new work
  state: In its cluster's words
  outage: Why its cluster starts nothing there
PoolNodeReport:
  _with: [NodeReport]
  pool: The pool that it serves
  mode: That pool's mode
  partition: That pool's partition
NodeList:
  _with: [Page]
  nodes: This page
GpuReport:
  index: Its number on the node, as `nvidia-smi` shows it
  model: Its model
  uuid: Its UUID
  memory: What it has
  placeholder: It is configured, but was not detected
  foreignProcess: It is in use by a process that Drover did not start
  workload: The first of `workloads`
  workloads: The ids of those that hold it. A cluster's cards name none
  allocated: The part of the card that they hold
EnforcementReport:
  limit: Which one, of `cpus`, `memory` and `gpus`
  enforced: Whether it is
  detail: How, or why not
Drain:
  node: The node's name
  reason: Why it was drained
  user: By whom
  since: When
DrainRequest:
  reason: Why, for others to read
QueueList:
  _with: [Page]
  queues: This page
QueueReport:
  _with: [QueueConfig]
  isDefault: Whether work that names no queue goes there
  isOpen: Whether work may start now
  opensAt: When it next opens
  closesAt: When it next closes
  discovered: It stands for a Slurm partition, and is not in the configuration
LicenseList:
  _with: [Page]
  licenses: This page
LicenseReport:
  name: The licence's
  total: How many there are
  inUse: How many runs hold now
