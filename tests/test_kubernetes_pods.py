"""What a spec becomes on a real Kubernetes cluster: its namespace, its pods and what they hold."""

import json

from container_lab import USER
from data_servers import GitServer, S3Server
from harness import FOREVER, wait_until
from kubernetes_lab.network import ADDRESSES, HEAD
from test_data_sources import create, set_secrets

ODD = "a \"b\" 'c',\n$(JOB_NAME) $$ $HOME $é \\"
NGC = "nvcr.io/nvidia/pytorch:24.01-py3"
LEVEL = "pod-security.kubernetes.io/enforce"


def pod(main=None, **spec):
    """The spec's field `kubernetes`, with these for the pod and its main container."""
    containers = {"containers": [{"name": "main", **main}]} if main else {}
    return {"pod": {"spec": {**containers, **spec}}}


def submission(server, **spec):
    return server.api.request("POST", "workloads", {"command": "true", "image": "busybox", **spec})


def refusal(server, **spec):
    error = submission(server, **spec).error
    return error["field"], f"{error['message']} {error.get('hint')}"


def warnings(server, **spec):
    reply = submission(server, hold=True, **spec)
    assert reply.status == 201, reply.body
    return "\n".join(reply.json["warnings"])


def variables(log):
    return dict(line.split("=", 1) for line in log.splitlines() if "=" in line)


def live_pod(job):
    job.wait_for_log()
    (found,) = job.server.pods_of(job)
    return found


def claim(kube, namespace, name):
    size = {"requests": {"storage": "1Gi"}}
    spec = {"storageClassName": "lab", "accessModes": ["ReadWriteMany"], "resources": size}
    kube.api.create("persistentvolumeclaims", {"metadata": {"name": name}, "spec": spec}, namespace)

    def state():
        return kube.api.get("persistentvolumeclaims", name, namespace)["status"]

    wait_until(lambda: state()["phase"] == "Bound", lambda: f"a volume for {state()}")


def test_values_secrets_and_files_arrive_byte_for_byte(kubernetes_server, kube, registry):
    server = kubernetes_server
    set_secrets(server, token=ODD, ngc=f"{registry.key}\n")
    assert 'no Secret "db"' in warnings(server, secrets={"A": "db/password"})
    theirs = {"metadata": {"name": "db"}, "stringData": {"password": "hunter2"}}
    kube.api.create("secrets", theirs, server.namespace())

    script = 'printf "%s|" "$ODD" "$TOKEN" "$0" "$DB" "$EMPTY"; cat $KEY $DB_FILE'
    exact = server.submit(
        ["sh", "-c", script, ODD],
        name="Ünï cöde / $(x) " + "y" * 100,
        env={"ODD": ODD, "EMPTY": ""},
        secrets={"TOKEN": "token", "DB": "db/password"},
        secretFiles={"KEY": "token", "DB_FILE": "db/password"},
        image="lab/user",
    )
    expanded = server.submit(
        ["echo", "$(A) $$(A) $(NOPE)"],
        env={"A": "$(B)-$(DROVER_NAMESPACE)", "B": "$(Z)", "Z": "z"},
        expandVariables=True,
    )
    probed = server.submit(
        "until [ -e /tmp/é-1 ]; do sleep 0.1; done; echo $HOME",
        env={"A": "é"},
        probes={"startup": {"command": ["touch", "/tmp/$(A)-$(DROVER_ATTEMPT)"], "period": "1s"}},
        expandVariables=True,
        startIn="image",
    )
    entry = server.submit(None, image="lab/greeter", args=["$(HOME) $$"])
    login = {"registry": "nvcr.io", "username": USER, "secret": "ngc"}
    ngc = {"image": NGC, "registryLogins": [login], "imagePull": "always"}
    without_gpus = server.submit("env", **ngc)
    greedy = server.submit("env", env={"NVIDIA_VISIBLE_DEVICES": "all"}, resources={"gpus": 2})
    parts = server.submit(
        "until [ -e /share/side ]; do sleep 0.1; done; echo more >> /conf/a/b; /bin2/run; pwd; "
        "cat /conf/a/b /share/* /key; touch /bin2/x || touch /drover/.home/x /drover/work/x; "
        "df -m /dev/shm | awk 'END {print $2}'; ls /var/run/secrets",
        image="lab/user",
        startIn="image",
        shmSize="100Mi",
        volumes=[
            {"name": "share"},
            {"name": "conf", "files": {"a/b": "$(x)\n"}, "secretFiles": {"k": "db/password"}},
            {"name": "tools", "files": {"run": "#!/bin/sh\necho ran"}, "executable": True},
        ],
        mounts=[
            {"volume": "share", "path": "/share"},
            {"volume": "conf", "path": "/conf"},
            {"volume": "conf", "path": "/key", "subPath": "k"},
            {"volume": "tools", "path": "/bin2", "readOnly": True},
        ],
        containers=[
            {"name": "brief", "command": ["true"]},
            {
                "name": "side",
                "command": "echo $WHO > /s/.side; mv /s/.side /s/side; exec sleep 1000",
                "env": {"WHO": "beside"},
                "mounts": [{"volume": "share", "path": "/s"}],
            },
            {
                "name": "first",
                "init": True,
                "image": "busybox",
                "command": "echo $DB > /s/first",
                "secrets": {"DB": "db/password"},
                "mounts": [{"volume": "share", "path": "/s"}],
            },
        ],
        gracePeriod="1h",
    )
    shown = server.submit(
        FOREVER,
        env={"PLAIN": "plain-value", "USED": "$(PLAIN)-used-value"},
        secrets={"TOKEN": "ngc"},
        registryLogins=[login],
        expandVariables=True,
    )

    assert exact.output() == f"{ODD}|{ODD}|{ODD}|hunter2||{ODD}hunter2"
    assert expanded.output() == f"z-{server.namespace()} $(A) $(NOPE)\n"
    assert probed.output() == "/root\n"
    assert entry.output() == "hello $(HOME) $$\n"
    seen = variables(without_gpus.output())
    assert (seen["NVIDIA_VISIBLE_DEVICES"], seen["RUNAI_NUM_OF_GPUS"]) == ("void", "0")
    assert seen["NODE_NAME"] == without_gpus.get("pods")["pods"][0]["node"]
    assert (seen["HOME"], seen["PWD"]) == ("/drover/.home", "/drover/work")
    seen = variables(greedy.output())
    assert ("NVIDIA_VISIBLE_DEVICES" in seen, seen["RUNAI_NUM_OF_GPUS"]) == (False, "2")
    assert "overruled" in warnings(server, env={"NVIDIA_VISIBLE_DEVICES": "all"})
    assert parts.wait()["exitCode"] == 1, parts.log()
    assert parts.log().splitlines() == [
        *("ran", "/tmp", "$(x)", "more", "hunter2", "beside"),
        "hunter2touch: /bin2/x: Read-only file system",
        *("100", "ls: /var/run/secrets: No such file or directory"),
    ]
    assert registry.key not in json.dumps(live_pod(shown))
    told = server.api.succeed("GET", f"{shown.route}/yaml", objects="true").body.decode()
    assert "kind: Secret" in told and "name: USED" in told
    for hidden in ("plain-value", "used-value", "managedFields", "\ndata:"):
        assert hidden not in told


def test_each_framework_finds_its_pods_and_a_job_script_its_variables(kubernetes_server):
    server = kubernetes_server
    roles = [{"name": "chief"}, {"name": "worker", "replicas": 2, "env": {"WHO": "w"}}]
    tensorflow = server.submit(
        'echo "$WHO $TF_CONFIG"', distributed={"framework": "tensorflow", "roles": roles}
    )
    meet = """if [ $RANK = 0 ]; then nc -l -p $MASTER_PORT < /dev/null > got; cat got; else
        until echo $RANK of $WORLD_SIZE $NODE_NAME | nc $MASTER_ADDR $MASTER_PORT 2> /dev/null
        do sleep 0.1; done; fi; echo $NODE_NAME $PET_NPROC_PER_NODE"""
    pytorch = server.submit(
        meet, distributed={"framework": "pytorch", "nodes": 2}, resources={"gpus": 8}
    )
    alone = server.submit(
        "grep -c ${JAX_COORDINATOR_ADDRESS%:*} /etc/hosts; echo $PROCESS_ID $NUM_PROCESSES",
        distributed={"framework": "jax", "nodes": 1},
    )
    server.write(
        "job.sbatch",
        "#!/bin/sh\n#SBATCH -J tune -c 2 --mem=100M -o out-%j.txt\n# srun\n"
        'cd $SLURM_SUBMIT_DIR; echo "$1" $SLURM_JOB_NAME $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE'
        " $SLURM_JOB_USER\n"
        "until [ -s out-$SLURM_JOB_ID.txt ]; do sleep 0.1; done; head -1 out-$SLURM_JOB_ID.txt\n",
    )
    script = server.submit_by_cli("--image", "busybox", "-f", "job.sbatch", "--", "$(x)")

    configs = [tensorflow.output() and tensorflow.log(pod=rank).split(" ") for rank in range(3)]
    assert [who for who, _ in configs] == ["", "w", "w"]
    configs = [json.loads(text) for _, text in configs]
    tasks = [(each["task"]["type"], each["task"]["index"]) for each in configs]
    assert tasks == [("chief", 0), ("worker", 0), ("worker", 1)]
    assert configs[0]["cluster"] == configs[1]["cluster"] == configs[2]["cluster"]
    assert len(set(configs[0]["cluster"]["worker"])) == 2
    pytorch.output()
    first, second = (each["node"] for each in pytorch.get("pods")["pods"])
    assert first != second
    assert pytorch.log(pod=0) == f"1 of 2 {second}\n{first} 8\n"
    assert alone.output() == "1\n0 1\n"
    assert script.output() == f"$(x) tune 2 100 {script.get()['user']}\n" * 2

    calls_srun = {"command": None, "script": "#!/bin/sh\nsrun hostname", "batch": {"nodes": 1}}
    assert "has no srun" in warnings(server, **calls_srun)
    assert "debugOnFailure: on Kubernetes it needs a command" in warnings(
        server, command=None, debugOnFailure="1h"
    )
    vast = "#!/bin/sh\n" + "# padding\n" * 120_000
    assert refusal(server, command=None, script=vast)[0] == "script"
    assert refusal(server, image="./tool.sif")[0] == "image"
    mpi = {"framework": "mpi", "nodes": 2}
    assert refusal(server, command=None, distributed=mpi)[0] == "command"


def test_every_kind_of_data_source_is_in_place(start_kubernetes_server, kube, sandbox, cleanup):
    kube.allow_privileged()
    allowed = {"hostPaths": [{"path": str(kube.volumes), "readOnly": True}]}
    server = start_kubernetes_server(pool={"sourcesImage": "lab/debian"}, dataSources=allowed)
    (sandbox / "s3").mkdir()
    with kube.network():
        git = cleanup.enter_context(GitServer(sandbox / "git", ADDRESSES[HEAD]))
        s3 = cleanup.enter_context(S3Server(sandbox / "s3", ADDRESSES[HEAD]))
        s3.put("private", {"scans/a b.txt": "scan\n"})
    set_secrets(server, token=git.token, access=s3.access_key, secret=s3.secret_key)
    keys = {"accessKeySecret": "access", "secretKeySecret": "secret"}
    create(server, "code", git={"url": f"{git.url}/code.git", "tokenSecret": "token"})
    bucket = {"endpoint": s3.url, "bucket": "private", "prefix": "scans", **keys}
    create(server, "scans", s3=bucket, readOnly=True)
    create(server, "keys", secretFiles={"id": "access"})
    create(server, "conf", configFiles={"a.ini": "\n$(x)\n"}, mountPath="/etc/app")
    create(server, "disk", pvc="models")
    create(server, "disk-again", pvc="models", readOnly=True)
    create(server, "host", hostPath=str(kube.volumes))

    assert 'no PersistentVolumeClaim "models"' in warnings(server, dataSources=["disk"])
    claim(kube, server.namespace(), "models")
    job = server.submit(
        "echo kept > /data/disk/file; echo edit >> /data/code/version; "
        'cat /data/code/version "$DROVER_DATA_SCANS/a b.txt" /data/keys/id /etc/app/a.ini '
        "/data/disk-again/file; for d in scans keys disk-again; do touch /data/$d/x; done 2>&1 "
        "| grep -c Read-only",
        image="lab/user",
        dataSources=["code", "scans", "keys", "conf", "disk", "disk-again"],
    )
    assert refusal(server, dataSources=["host"])[0].startswith("dataSources")
    assert job.output() == f"two\nedit\nscan\n{s3.access_key}\n$(x)\nkept\n3\n"

    server.cli("project", "update", "default", "--pod-security", "privileged")
    job = server.submit("cat /data/host/*/file; ! touch /data/host/x 2>&-", dataSources=["host"])
    assert job.output() == "kept\n"


def test_the_pools_template_and_a_members_fields_reach_the_pod(start_kubernetes_server, kube):
    taint = {"key": "gpu", "effect": "NoSchedule"}
    for node in ("node-1", "node-2"):
        kube.api.patch("nodes", node, {"spec": {"taints": [taint]}})
    template = {
        "metadata": {"annotations": {"net": "pool"}},
        "spec": {
            "tolerations": [{**taint, "operator": "Exists"}],
            "containers": [{"name": "main", "env": [{"name": "NCCL_IB_HCA", "value": "mlx5"}]}],
        },
    }
    server = start_kubernetes_server(pool={"podTemplate": template})
    own_name = {"name": "ME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    main = {"env": [own_name], "securityContext": {"runAsUser": 1234}}
    given = pod(
        main,
        nodeSelector={"speed": "fast"},
        hostAliases=[{"ip": "10.9.9.9", "hostnames": ["far"]}],
        tolerations=[{"key": "spot", "operator": "Exists"}],
        serviceAccountName="default",
    )
    given["pod"]["metadata"] = {"annotations": {"net": "mine", "note": "mine"}}
    given["services"] = [{"metadata": {"name": "web"}, "spec": {"ports": [{"port": 8080}]}}]
    spec = {
        "kubernetes": given,
        "env": {"NCCL_IB_HCA": "mine"},
        "labels": {"team": "vision"},
        "resources": {"gpus": 1, "cpus": "500m", "memory": "200Mi"},
        "probes": {"readiness": {"path": "/page", "port": 8080, "period": "1s"}},
    }
    told = warnings(server, **spec)
    assert "kubernetes.pod.metadata.annotations.net: it is overruled" in told
    assert "nodeSelector.speed: only 1 of the 2 nodes" in told
    assert told.count("overruled") == 1
    serve = (
        "echo $ME $NCCL_IB_HCA $(id -u) $NODE_NAME $(grep -c far /etc/hosts) "
        "$(ls /var/run/secrets/*/*/token | wc -l) > page; echo ready; exec httpd -f -p 8080"
    )
    job, plain = server.submit(serve, **spec), server.submit(FOREVER, timeLimit="1h")

    def page():
        for each in kube.api.list("endpoints", server.namespace()):
            for address in each.get("subsets", [{}])[0].get("addresses", []):
                return kube.run("curl", "--silent", f"http://{address['ip']}:8080/page")
        return None

    live = live_pod(job)
    assert wait_until(page, "the Service") == f"{live['metadata']['name']} mlx5 1234 node-1 1 1\n"
    assert {"net": "pool", "note": "mine"}.items() <= live["metadata"]["annotations"].items()
    assert live["metadata"]["labels"]["team"] == "vision"
    assert {"gpu", "spot"} <= {each["key"] for each in live["spec"]["tolerations"]}
    asked = {"cpu": "500m", "memory": "200Mi", "nvidia.com/gpu": "1"}
    assert live["spec"]["containers"][0]["resources"] == {"requests": asked, "limits": asked}
    assert live["status"]["qosClass"] == "Guaranteed"
    live = live_pod(plain)
    assert live["spec"]["containers"][0]["resources"] == {}
    assert live["spec"]["activeDeadlineSeconds"] > 3600

    assert "Service named web that is in use" in warnings(server, **spec)
    job.post("stop")
    job.wait()
    wait_until(lambda: "in use" not in warnings(server, **spec), "the end of its attempt")
    heir = server.submit(serve, **spec).wait_for_log()
    service = kube.api.get("services", "web", server.namespace())
    assert service["spec"]["selector"]["drover/id"] == str(heir)

    at = "kubernetes.pod.spec."
    for field, fields in {
        "containers[0].securityContext.privileged": pod({"securityContext": {"privileged": True}}),
        "volumes[0].hostPath": pod(volumes=[{"name": "h", "hostPath": {"path": "/"}}]),
        "containers[0].securityContext.runAsUsr": pod({"securityContext": {"runAsUsr": 1}}),
        "containers[0].securityContext.runAsUser": pod({"securityContext": {"runAsUser": "x"}}),
        "containers[0].volumeMounts[0].name": pod(
            {"volumeMounts": [{"name": "nope", "mountPath": "/x"}]}
        ),
        "tolerations[0].operator": pod(tolerations=[{"key": "a", "operator": "Maybe"}]),
        "serviceAccountName": pod(serviceAccountName="nope"),
        "runtimeClassName": pod(runtimeClassName="nope"),
        "nodeSelector.speed": pod(nodeSelector={"speed": "warp"}),
        "containers[0].resources.limits.rdma/ib": pod({"resources": {"limits": {"rdma/ib": 1}}}),
    }.items():
        assert refusal(server, kubernetes=fields)[0] == at + field
    assert "have that account made" in refusal(server, kubernetes=pod(serviceAccountName="nope"))[1]
    assert "get runtimeclass" in refusal(server, kubernetes=pod(runtimeClassName="nope"))[1]
    misspelt = {"services": [{"metadata": {"name": "a"}, "spec": {"ports": [{"prot": 1}]}}]}
    assert refusal(server, kubernetes=misspelt)[0] == "kubernetes.services[0].spec.ports[0].prot"
    assert refusal(server, kubernetes={"namespace": "kube-system"})[0] == "kubernetes.namespace"


def test_each_project_has_its_namespace_at_its_level(start_kubernetes_server, kube):
    server = start_kubernetes_server(pool={"storageClass": "lab"})
    bound, unbound = kube.add_namespace(bound=True), kube.add_namespace()
    kube.api.create("namespaces", {"metadata": {"name": server.namespace("taken")}})
    for project, *flags in (
        ("strict", "--pod-security=restricted"),
        ("given", f"--namespace={bound}"),
        ("unbound", f"--namespace={unbound}"),
        ("absent", "--namespace=absent"),
        ("taken",),
        ("free", "--pod-security=privileged"),
    ):
        server.cli("project", "create", project, *flags)

    def level(project):
        return kube.api.get("namespaces", server.namespace(project))["metadata"]["labels"][LEVEL]

    side = [{"name": "first", "init": True, "command": "id -u > user"}]
    strict = server.submit(
        "cat user; grep CapBnd /proc/self/status", project="strict", containers=side
    )
    given = server.submit("echo $DROVER_NAMESPACE", project="given")
    usual = server.submit("id -u")

    assert "kubectl apply -n " + unbound in refusal(server, project="unbound")[1]
    assert "kubectl create namespace absent" in refusal(server, project="absent")[1]
    assert "Drover did not make it" in refusal(server, project="taken")[1]
    assert "policy.yaml" in refusal(server, project="free")[1]
    assert strict.output() == "1000\nCapBnd:\t0000000000000000\n"
    assert (given.output(), usual.output()) == (f"{bound}\n", "0\n")
    assert (level("default"), level("strict")) == ("baseline", "restricted")
    assert LEVEL not in kube.api.get("namespaces", bound)["metadata"]["labels"]
    server.cli("cp", f"{strict}:user", "user")
    assert server.lines_of("user") == ["1000"]

    server.cli("project", "update", "strict", "--pod-security=baseline")
    warnings(server, project="strict")
    assert level("strict") == "baseline"

    quota = {"metadata": {"name": "q"}, "spec": {"hard": {"requests.nvidia.com/gpu": "2"}}}
    kube.api.create("resourcequotas", quota, bound)
    wait_until(lambda: kube.api.get("resourcequotas", "q", bound)["status"].get("used"), "a quota")
    field, text = refusal(server, project="given", resources={"gpus": 3})
    assert (field, "exceeded quota" in text) == ("resources", True)

    for job in (strict, given, usual):
        server.cli("delete", job)

    def left():
        kinds = ("pods", "jobs", "secrets", "persistentvolumeclaims")
        return server.objects() + [each for kind in kinds for each in kube.api.list(kind, bound)]

    wait_until(lambda: not left(), lambda: f"the removal of {left()}")
