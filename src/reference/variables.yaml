# The environment variables, in the groups of docs/reference/variables.md. A group `reads` or `sets`
# them, and each is a type and a description, as in spec_fields.yaml. A last word NAME stands for
# any. tests/test_references.py compares this file with the sources.

Read by commands and the server:
  note: >-
    A command uses `DROVER_URL` and `DROVER_TOKEN` if they are set, else the socket in `DROVER_HOME` if that is set,
    else your saved login, else your own server, else the machine's.
  reads:
    DROVER_HOME: [path, "Where the [server](server.md) keeps all its state, and its socket. By default `/var/lib/drover` for root, else `$XDG_STATE_HOME/drover`"]
    DROVER_URL: [URL, "The server to use, by `http`, `https` or [`ssh`](laptop.md)"]
    DROVER_TOKEN: [text, "A [token](people.md) for that server"]
    DROVER_CA_FILE: [path, "A PEM file with the only authorities to trust for TLS. It does not apply to Kubernetes. By default the system's"]
    DROVER_REMOTE_PROGRAM: [path, "Drover's program on the other end of [`ssh://`](laptop.md). By default looked for"]
    DROVER_CONSOLE_FILE: [path, "A pack of the console for the server to serve. By default the one in the binary"]
    XDG_STATE_HOME: [path, "Where an ordinary account's `DROVER_HOME` lies. By default `~/.local/state`"]
    XDG_CONFIG_HOME: [path, "Where `drover/login.json`, the saved login, lies. By default `~/.config`"]
    XDG_RUNTIME_DIR: [path, "Where the sockets of `ssh://` lie, if it is private and short enough. By default `/tmp`"]
    BROWSER: [text, "The program that opens links. By default the desktop's"]
    NO_COLOR: [text, "Any text turns colour off"]
    COLUMNS: [integer, "The width of a terminal that does not tell its own. By default `80`"]

Set in every pod:
  note: Drover's own variables win over `env`, which wins over the captured environment.
  sets:
    DROVER_ID: [integer, "The workload's id"]
    DROVER_PROJECT: [text, "Its project"]
    DROVER_ATTEMPT: [integer, "The attempt, from 1. It counts Slurm's requeues too"]
    DROVER_CHECKPOINT_FILE: [path, "A file to touch after saving a [checkpoint](spec.md#checkpoints)"]
    DROVER_POD_UID: [text, "Unique to this pod. Drover finds stray processes by it"]
    JOB_NAME: [text, "The workload's name"]
    JOB_UUID: [text, "Its uuid"]
    NODE_NAME: [text, "The pod's node"]
    RUNAI_JOB_NAME: [text, "As `JOB_NAME`"]
    RUNAI_JOB_UUID: [text, "As `JOB_UUID`"]
    RUNAI_PROJECT: [text, "As `DROVER_PROJECT`"]
    RUNAI_NUM_OF_GPUS: [integer, "How many GPUs the pod has"]
    CUDA_VISIBLE_DEVICES: [text, "The pod's GPUs; empty if it has none"]
    CUDA_DEVICE_ORDER: [text, "`PCI_BUS_ID`, so that CUDA counts cards as `nvidia-smi` does"]
    PYTHONUNBUFFERED: [text, "`1` unless you set it, so that Python's output can be followed"]
    HOME: [path, "The owner's home, unless captured or set"]
    USER: [text, "The owner's account, unless captured or set"]
    LOGNAME: [text, "As `USER`"]
    SHELL: [path, "The owner's shell, unless captured or set"]
    PATH: [text, "A default one, unless captured or set"]
    LANG: [text, "`C.UTF-8`, if no environment was captured and you do not set it"]

Set in some pods:
  note: In `NAME`, letters are capitals and `-` is `_`, so `my-app` gives `DROVER_PORT_MY_APP`.
  sets:
    DROVER_ARRAY_INDEX: [integer, "The run's index, in an array or a sweep"]
    DROVER_REPLICA: [integer, "A [replica's](inference.md) number"]
    PORT: [integer, "Where a replica is to listen"]
    GPU_PORTION: [number, "Its [part of each card](spec.md#parts-of-a-gpu), such as `0.5`, if it has only a part"]
    DROVER_GPU_MEMORY: [integer, "That part in bytes, if the card's memory is known"]
    DROVER_DATA_NAME: [path, "Where it finds the [data source](data-sources.md) of that name"]
    DROVER_PORT_NAME: [integer, "The port of the [connection](workspaces.md) of that name"]
    DROVER_SOCKET_NAME: [path, "The Unix socket of that connection, if it has `socket`"]
    DROVER_POD_NAME: [text, "With `expandVariables`, the pod's name as in `drover pods`; on Kubernetes, Kubernetes' name for it"]
    DROVER_POD_IP: [text, "With `expandVariables`, `127.0.0.1` on a local pool, the node's first IPv4 address on Slurm, and the pod's on Kubernetes"]
    DROVER_NAMESPACE: [text, "With `expandVariables`, the project's name; on Kubernetes, the namespace"]
    DROVER_COMMAND: [text, "In [`drover shell`](terminal.md), a line for `eval` that runs the pod's command again"]
    DROVER_SLURM_COMMANDS: [path, "On a [Slurm pool](slurm-jobs.md), where Slurm's commands are. That directory is on `PATH`, and Drover's commands of those names run them"]

Set in the pods of a distributed workload:
  sets:
    DROVER_RANK: [integer, "The pod's number, from 0"]
    DROVER_WORLD_SIZE: [integer, "The number of pods"]
    DROVER_HOSTS: [text, "All their names by rank, with commas between. On Slurm they are its names of the nodes, which must resolve there"]
    DROVER_PORT: [integer, "On a local pool, a port from 20000 to 28999 that was free, and that no other live pod was given. On Slurm, 20000 plus the job's id modulo 9000, which is not checked to be free"]
    DROVER_MASTER_ADDR: [text, "The first pod's name"]
    DROVER_MASTER_PORT: [integer, "The first pod's port"]
    DROVER_ROLE: [text, "Its [role](distributed.md), if it has one"]
    DROVER_ROLE_INDEX: [integer, "Its number within that role"]

Between Drover's own programs:
  note: Do not set these or rely on them.
  sets:
    DROVER_ANY_PORT: [text, "From `drover up` to its server, which then takes a free port if the default is busy"]
    DROVER_CALLS_SLURM: [text, "For a command that is meant to be Slurm's own. Drover's of that name then refuses to run"]
    DROVER_JOB_DIR: [path, "In a job script, where `srun` finds the job's pods and steps"]
    DROVER_JOB_GPUS_PER_NODE: [text, "In a job script, each node's GPUs, for `srun`"]
    DROVER_JOB_GPUS_PER_STEP: [text, "In a job script, the GPUs that a step gets on each node unless it says otherwise"]
    DROVER_PART_OF_NAME: [text, "On Kubernetes, the part of a long variable that differs by rank"]
