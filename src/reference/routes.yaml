# What there is to add to a route's summary, by its operationId. The summary, the parameters and the
# permission are where the route is declared, in src/api/. These are written as in spec_fields.yaml.

submitWorkload: It answers once the workload is on disk. The body may be a [manifest](manifests.md)
tryWorkload: Its `inputs` are ignored. It is refused wherever the submission would be refused for its spec
listWorkloads: The [filters](api.md#listing) are in the guide. A spec in a list has no `script`
exportWorkloads: It has no limit unless one is given
getSummary: It counts what the caller may see. Beyond 5,000 workloads, all but what is allocated may be a few seconds old
deleteWorkload: It answers in phase `Deleting`, and `deletedAt` is set once all is removed
stopWorkload: The stop may still be under way when it answers
holdWorkload: It is a `Conflict` if none is pending
releaseWorkload: It is a `Conflict` if none is held
copyWorkload: The patch may be left out
waitForWorkload: It also answers when the workload has been deleted
listAttempts: An array's runs that nothing has happened to are one entry. `workload` may be given 200 times
listEvents: The oldest is first
getHistory: The oldest is first
listPods: The oldest is first
listRuns: They come by index
listSteps: They are as the job itself records them; see [steps](steps.md)
getResults: See [results](results.md). `limit` has no maximum. A `sample` is the same each time, and changes little as more runs pass the filter. With `allNames=false`, `results` names only those of the rows given; with no statistics, `phase`, `sample` or `sortBy`, no other run is then read. The reply is streamed, so while a sweep with over about 16Mi of results runs, a row may be newer than the counts
exportResults: It has every run unless a limit is given
getEfficiency: See [efficiency](efficiency.md)
getStructure: See [structure](structure.md)
getMetrics: See [metrics](metrics.md). `metricType` and `view` may also have commas
readLog: See [logs](api.md#logs) for the reply's headers
searchLog: See [searching](api.md#searching)
searchFile: See [searching](api.md#searching)
listFiles: With no `path` it lists the working directory, and with a file's, that one file
readFile: It is read as [logs](api.md#logs) are. `attempt` is for `process_output.log`
writeFile: Its directories are made
readOutputs: The archive has a folder for each index
exec: It uses the first pod, or `pod`. The guide has [its messages](api.md#exec)
forwardPorts: It uses the first pod, or `pod`. The guide has [its messages](api.md#ports-and-ssh)
openSsh: It uses the first pod, or `pod`. The guide has [its messages](api.md#ports-and-ssh)
upload: Put the reply's `input` in a spec's `inputs`
readSpecs: It gives what `drover check --json` prints, for each workload of [the file](api.md#reading-files)
readTable: See [sweeps](sweeps.md) for what is understood
listConnections: It also serves those with whom a connection is shared, and who cannot see its workload
createTicket: It also serves those with whom a connection is shared, and who cannot see its workload
createPass: See [passes](api.md#passes)
listProjects: They come by name
listDepartments: They come by name
createProject: A name that is taken is a `Conflict`
createDepartment: A name that is taken is a `Conflict`
updateProject: Null brings back a field's default
updateDepartment: Null brings back a field's default
deleteProject: It is a `Conflict` for `default`, and for one with live workloads or a balance
deleteDepartment: It is a `Conflict` for one with projects
updateWorkloadType: Null brings back Drover's own default
listNodes: A node is listed once for each pool that it serves
drainNode: It holds in every dedicated pool, and is a `Conflict` for a node that only shared pools have. The reply is the node's part of the list
listSecrets: No route gives a [secret's](secrets.md) value
listAudit: See the [audit log](audit.md)
advise: See [advice](advice.md)
createProfile: See [profiles](profile.md)
getPrometheusMetrics: See [Prometheus](prometheus.md)
getSpecSchema: It is what `drover schema` prints, for [editors](spec.md#in-an-editor)
returnFromProvider: With a `returnPath`, it redirects there with `#confirmation=CODE`. The code is empty after a failure, which `POST /oidc/sessions` then tells
snapshot: It is for `drover backup`. One that is left there is removed after a day
signIn: "If only the code is missing or wrong, the 401 has `field: code`"
signInByOidc: "If only the code is missing or wrong, the 401 has `field: code`, and the flow goes on. Five wrong confirmations end it"
grantCredit: A repeat with the same key answers with the first one's entry
withdrawCredit: A repeat with the same key answers with the first one's entry
transferCredit: A repeat with the same key answers with the first one's entry
refundWorkload: A repeat with the same key answers with the first one's entry
updateProjectDataSource: It holds for attempts that start from now on
updateDepartmentDataSource: It holds for attempts that start from now on
deleteProjectDataSource: With `force`, running pods keep it and later attempts fail
deleteDepartmentDataSource: With `force`, running pods keep it and later attempts fail
deleteSecret: Pods that are running keep what they have
