"""Small manifests that both the local engine's tests and the cluster's run."""

import json

from harness import Workload

TORCH_IMAGE = "pytorch/pytorch:latest"


def thing(version, kind, name, **fields):
    metadata = {"name": name, **fields.pop("metadata", {})}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def pod(script, container=None, **fields):
    """A pod's template."""
    main = {"name": "app", "image": "busybox", "command": ["sh", "-c", script]}
    return {"spec": {"containers": [{**main, **(container or {})}], **fields}}


def text_of(*things):
    return "\n---\n".join(json.dumps(each, indent=1) for each in things)


def submit_all(server, *things):
    """The workloads of one file, by name."""
    ids = server.cli("submit", "-f", "-", stdin=text_of(*things)).split()
    return {(job := Workload(server, int(each))).get()["name"]: job for each in ids}


def lines_of(job):
    return sorted(job.output().splitlines())


def kubeflow(kind, key, name, roles, **fields):
    specs = {role: {"replicas": count, "template": its} for role, (count, its) in roles.items()}
    return thing("kubeflow.org/v1", kind, name, spec={f"{key}ReplicaSpecs": specs, **fields})


def runai(kind, name, script, **fields):
    values = {"image": "busybox", "command": "sh -c", "arguments": f"'{script}'"}
    spec = {key: {"value": value} for key, value in values.items()}
    return thing("run.ai/v2alpha1", f"{kind}Workload", name, spec={**spec, **fields})


def furnished_pod():
    """A Pod that uses a ConfigMap, a Secret, an init container and variables, with its output."""
    mounts = [{"name": name, "mountPath": f"/{name}"} for name in ("scratch", "notes", "keys")]
    main = {
        "image": "lab/user",
        "command": ["sh", "-c", 'pwd; cat /scratch/a /keys/pin; /notes/run; echo "$0 $B $PIN"'],
        "args": ["$(A)-$$(A)"],
        "envFrom": [{"configMapRef": {"name": "settings"}}],
        "env": [
            {"name": "PIN", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "word"}}},
            {"name": "B", "value": "$(A)+$(PIN)"},
        ],
        "volumeMounts": mounts,
    }
    prepare = "echo prepared $A$PIN$B$HOME $DROVER_ATTEMPT > /scratch/a"
    first = pod(prepare, {"name": "first", "volumeMounts": mounts[:1]})
    volumes = [
        {"name": "scratch", "emptyDir": {}},
        {"name": "notes", "configMap": {"name": "notes", "defaultMode": 0o755}},
        {"name": "keys", "secret": {"secretName": "keys"}},
    ]
    template = pod("", main, volumes=volumes, initContainers=first["spec"]["containers"])
    things = [
        thing("v1", "ConfigMap", "settings", data={"A": "a"}),
        thing("v1", "ConfigMap", "notes", data={"run": "#!/bin/sh\necho noted\n"}),
        thing("v1", "Secret", "keys", stringData={"pin": "4711\n", "word": "sesame"}),
        thing("v1", "Pod", "furnished", **template),
    ]
    return things, "/tmp\nprepared /root 1\n4711\nnoted\na-$(A) a+sesame sesame\n"


def run_each_kind(server):
    """Runs every kind that ends by itself, but for PyTorchJob and MPIJob."""
    furnished, its_output = furnished_pod()
    greeter = {"containers": [{"name": "app", "image": "lab/greeter", "args": ["you"]}]}
    index = pod("echo index $JOB_COMPLETION_INDEX")
    indexed = {"completions": 2, "parallelism": 2, "completionMode": "Indexed"}

    def meeting(host, **fields):
        """Each pod says whether `host` became the name of the first."""
        script = 'test "$0" = "$DROVER_MASTER_ADDR" && echo met $JOB_COMPLETION_INDEX'
        return {**indexed, "template": pod(script, {"args": [host]}, **fields)}

    ranks = pod("echo rank $RANK of $WORLD_SIZE")
    task = pod("""echo "$TF_CONFIG" | grep -o '"type": *"[a-z]*"' | tr -d ' '""")
    team = [{"name": "team", "template": {"spec": meeting("set-team-0-0.set")}}]
    jobs = submit_all(
        server,
        *furnished,
        thing("batch/v1", "Job", "entry", spec={"template": {"spec": greeter}}),
        thing("batch/v1", "Job", "array", spec={"completions": 2, "template": index}),
        thing("batch/v1", "Job", "gang", spec=meeting("gang-0.peers", subdomain="peers")),
        thing("jobset.x-k8s.io/v1alpha2", "JobSet", "set", spec={"replicatedJobs": team}),
        kubeflow("TFJob", "tf", "tf", {"Worker": (1, task), "Chief": (1, task)}),
        kubeflow("XGBoostJob", "xgb", "xgb", {"Master": (1, ranks), "Worker": (1, ranks)}),
        kubeflow("JAXJob", "jax", "jax", {"Worker": (2, pod("echo $PROCESS_ID/$NUM_PROCESSES"))}),
        runai("Training", "train", "echo $RUNAI_JOB_NAME $A", environment={"items": {"A": "a"}}),
        runai("Interactive", "build", "echo built"),
        runai("Distributed", "spread", "echo $RANK", jobType="PyTorchJob", workers={"value": 1}),
    )

    jobs["furnished"].wait()
    assert jobs["furnished"].output().endswith(its_output)
    assert jobs["entry"].output() == "hello you\n"
    assert [jobs["array"].run(i).output() for i in (0, 1)] == ["index 0\n", "index 1\n"]
    assert lines_of(jobs["gang"]) == lines_of(jobs["set"]) == ["[0] met 0", "[1] met 1"]
    assert lines_of(jobs["tf"]) == ['[0] "type":"chief"', '[1] "type":"worker"']
    assert lines_of(jobs["xgb"]) == ["[0] rank 0 of 2", "[1] rank 1 of 2"]
    assert lines_of(jobs["jax"]) == ["[0] 0/2", "[1] 1/2"]
    assert jobs["train"].output() == "train a\n"
    assert (jobs["build"].output(), jobs["build"].get()["type"]) == ("built\n", "workspace")
    assert lines_of(jobs["spread"]) == ["[0] 0", "[1] 1"]
    assert "sesame" not in json.dumps(jobs["furnished"].get())


def deployment(name, port):
    """It serves /etc/image. Its Service has the same name."""
    container = {
        "ports": [{"name": "web", "containerPort": port}],
        "readinessProbe": {"httpGet": {"path": "/image", "port": "web"}, "periodSeconds": 1},
    }
    template = pod(f"echo ready; exec httpd -f -p {port} -h /etc", container)
    template["metadata"] = {"labels": {"app": name}}
    service = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": "web"}]}
    return [
        thing("apps/v1", "Deployment", name, spec={"template": template}),
        thing("v1", "Service", name, spec=service),
    ]
