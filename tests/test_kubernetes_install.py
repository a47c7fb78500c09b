"""deploy/kubernetes and the Containerfile: the rights, `drover doctor`, and a server in a pod."""

import base64
import json
import shutil

from container_images import Layer, with_libraries
from container_lab import require_podman
from harness import Cli, wait_until
from kubernetes_pool import ACCOUNT, DEPLOY

ENFORCE = "pod-security.kubernetes.io/enforce"
ITSELF = {"kind": "ServiceAccount", "namespace": "drover", "name": "drover"}


def namespace(name, level="baseline", **labels):
    return {"metadata": {"name": name, "labels": {ENFORCE: level, **labels} if level else {}}}


def binding(role="drover-project", subjects=(ITSELF,)):
    role = {"kind": "ClusterRole", "name": role}
    return {"metadata": {"name": "drover"}, "roleRef": role, "subjects": list(subjects)}


def test_the_rights_reach_only_drovers_own_namespaces_and_those_it_is_given(kube):
    drover = kube.api.with_token(kube.token)
    own, other = kube.unique_name("drover-t{}-own"), kube.add_namespace()
    given = kube.add_namespace(bound=True)

    def refusal(method, kind, place=None, body=None, name=None):
        status, answer = drover.attempt(method, drover.path(kind, place, name), body)
        assert status == 403, answer
        return answer["message"]

    def reads_secrets(place):
        return drover.attempt("GET", drover.path("secrets", place))[0] == 200

    drover.create("namespaces", namespace(own))
    anybody = {"kind": "Group", "name": "system:authenticated"}
    assert "only to itself" in refusal("POST", "rolebindings", own, binding(subjects=[anybody]))
    refusal("POST", "rolebindings", own, binding("cluster-admin"))
    refusal("POST", "clusterrolebindings", body=binding())
    drover.create("rolebindings", binding(), own)
    wait_until(lambda: reads_secrets(own) and reads_secrets(given), "the rights")

    for place in ("kube-system", "drover", other):
        assert not reads_secrets(place)
        assert "confined" in refusal("POST", "rolebindings", place, binding())
        assert "confined" in refusal("PATCH", "namespaces", body=namespace(place), name=place)
    assert not reads_secrets(None)
    assert "confined" in refusal("POST", "namespaces", body=namespace("elsewhere"))
    for level in ("privileged", None):
        assert "level" in refusal("POST", "namespaces", body=namespace(f"{own}-2", level))
    for change in (namespace(own, "privileged"), namespace(own, **{f"{ENFORCE}-version": "v1.0"})):
        assert "level" in refusal("PATCH", "namespaces", body=change, name=own)
    refusal("DELETE", "namespaces", name=own)
    refusal("PATCH", "nodes", body={}, name="node-1")
    refusal("GET", "nodes", name="node-1/proxy/pods")

    # What the cluster's administrator has relaxed, Drover may leave so.
    kube.api.patch("namespaces", own, namespace(own, "privileged"))
    drover.patch("namespaces", own, namespace(own, "privileged", more="labels"))


def findings_of(server):
    result = server.cli.attempt("doctor", "--json")
    findings = json.loads(result.stdout)["findings"]
    assert bool(result.returncode) == any(each["level"] == "error" for each in findings)
    return [(f["check"], f["level"], f"{f['message']} | {f['hint']}") for f in findings]


def said(findings, check, level):
    return "\n".join(text for *kind, text in findings if kind == [check, level])


def test_doctor_passes_a_sound_cluster_and_says_how_to_mend_another(new_kubernetes_server, kube):
    server = new_kubernetes_server().configure(pool={"storageClass": "lab"})
    sound = findings_of(server)

    assert [check for check, level, _ in sound if level != "ok"] == ["server"]
    assert ACCOUNT in said(sound, "kubernetes", "ok")
    assert "2 of the cluster's 2 nodes, 2 in service" in said(sound, "nodes", "ok")
    assert "16 of nvidia.com/gpu" in said(sound, "gpus", "ok")
    assert not said(sound, "machine", "ok")

    wrong = {"storageClass": "fast", "gpuResource": "amd.com/gpu", "namespacePrefix": "team-"}
    faulty = findings_of(server.configure(pool={**wrong, "nodeSelector": {"speed": "fast"}}))

    assert '"fast" not found' in said(faulty, "storage", "error")
    assert "its nodes have nvidia.com/gpu" in said(faulty, "gpus", "warning")
    assert "begin with drover-" in said(faulty, "namespaces", "error")
    assert "1 of the cluster's 2 nodes" in said(faulty, "nodes", "ok")

    server.configure(
        pool={"nodeSelector": {"speed": "none"}, "kubeconfig": str(kube.administrator)}
    )
    unconfined = findings_of(server)

    assert "nodeSelector" in said(unconfined, "nodes", "error")
    assert "no policy confines" in said(unconfined, "namespaces", "warning")
    assert "storageClass" in said(unconfined, "storage", "warning")

    def with_template(**spec):
        return server.configure(pool={"podTemplate": {"spec": spec}})

    # With no namespace yet, only the names of its fields can be checked.
    gpu = {"key": "gpu", "operator": "Exists"}
    assert "has its fields" in said(
        findings_of(with_template(tolerations=[gpu])), "podTemplate", "ok"
    )
    misspelt = "podTemplate.spec.toleration: Kubernetes has no such field"
    assert misspelt in said(findings_of(with_template(toleration=[])), "podTemplate", "error")
    refusal = server.start().cli.refused("submit", "--image=busybox", "--", "true")
    assert f"error: pool cluster is misconfigured: {misspelt}" in refusal
    assert "dry run" in said(findings_of(with_template(tolerations=[gpu])), "podTemplate", "ok")
    invalid = findings_of(with_template(tolerations=[{**gpu, "operator": "Exist"}]))
    assert "podTemplate.spec.tolerations[0].operator" in said(invalid, "podTemplate", "error")
    server.kill()

    server.kubeconfig.write_text(json.dumps(kube.kubeconfig({"token": "expired"})))
    assert "pool cluster" in said(findings_of(server.configure()), "kubernetes", "error")


def test_doctor_asks_for_exactly_the_rights_that_the_manifests_grant(new_kubernetes_server, kube):
    server = new_kubernetes_server()
    certificate, key = kube.authority.issue("stranger")
    stranger = {"client-certificate": str(certificate), "client-key": str(key)}
    server.kubeconfig.write_text(json.dumps(kube.kubeconfig(stranger)))
    server.configure().start(wait=False)
    server.cli("project", "update", "default", "--namespace", kube.add_namespace())

    texts = [text.partition(" | ")[0] for *_, text in findings_of(server)]

    def granted(role):
        rules = kube.api.get("clusterroles", role)["rules"]
        return {f"{v} {r}" for rule in rules for r in rule["resources"] for v in rule["verbs"]}

    lists = [text.partition("may not: ")[2] for text in texts if "may not: " in text]
    to_watch, to_make, in_a_project = (set(each.split(", ")) for each in lists)
    assert to_watch | to_make | {"get storageclasses"} == granted("drover")
    assert in_a_project == granted("drover-project")


def build_image(machine, registry, binary, directory):
    """By the Containerfile, on a base that has only a shell and this machine's libraries."""
    require_podman()
    libssl = machine.run("ldconfig", "-p").partition("libssl.so.3 ")[2].split("=> ")[1].split()[0]
    libraries = with_libraries(binary, libssl)
    del libraries[str(binary)]
    base = registry.images["library/busybox:latest"].derived(Layer(libraries))
    registry.push("install/base:1", base)
    (directory / "build").mkdir(parents=True)
    shutil.copy(binary, directory / "build")
    for name in ("Containerfile", ".dockerignore"):
        shutil.copy(DEPLOY.parent.parent / name, directory)
    image, plain = f"{registry.public}/install/drover:1", "--tls-verify=false"
    choices = [f"--build-arg=BASE={registry.public}/install/base:1", "--build-arg=PACKAGES="]
    machine.run("podman", "build", plain, "--network=none", *choices, "--tag", image, directory)
    machine.run("podman", "push", plain, image)
    return "install/drover"


def test_a_server_installed_in_the_cluster_runs_its_users_work_and_keeps_its_home(
    new_kube, machine, registry, binary, sandbox
):
    image = build_image(machine, registry, binary, sandbox / "source")
    kube = new_kube()
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    kube.api.patch("storageclasses", "lab", {"metadata": {"annotations": default}})
    address = "10.2.0.74"
    url = f"https://{address}:7420"
    certificate, key = kube.authority.issue("drover", addresses=[address])
    manifests = shutil.copytree(DEPLOY, sandbox / "manifests")
    for name, changes in {
        "kustomization.yaml": {"registry.invalid/drover": image, "latest": '"1"'},
        "config.yaml": {"https://drover.drover.svc:7420": url},
        "server.yaml": {"spec:\n  selector:": f"spec:\n  clusterIP: {address}\n  selector:"},
    }.items():
        for old, new in changes.items():
            (manifests / name).write_text((manifests / name).read_text().replace(old, new))

    def in_pod(*words):
        return kube.kubectl("-n", "drover", "exec", "drover-0", "--", "drover", *words)

    curl = ["curl", "--fail", "--cacert", kube.authority.certificate]

    def wait_until_it_serves():
        check = [*curl, "--max-time", "1"]
        wait_until(
            lambda: kube.head.attempt(*check, f"{url}/healthz").returncode == 0,
            lambda: kube.kubectl("-n", "drover", "describe", "pods,pvc,pv"),
        )

    tls = ["drover-tls", "--cert", certificate, "--key", key]
    kube.kubectl("-n", "drover", "create", "secret", "tls", *tls)
    kube.kubectl("apply", "--kustomize", manifests)
    wait_until_it_serves()
    assert "<title>Drover</title>" in kube.head.attempt(*curl, url).stdout
    link = next(w for w in in_pod("user", "invite", "ann", "--admin").split() if w.startswith(url))
    home = sandbox / "ann"
    home.mkdir()
    ann = Cli(binary, home, {"PATH": "/usr/bin:/bin", "HOME": str(home)}, prefix=kube.login.prefix)
    ann("login", link, "--ca-file", kube.authority.certificate, stdin="a long enough phrase\n" * 2)
    ann("project", "create", "vision")
    (home / "data").write_text("sent from a laptop\n")

    job = ["--project", "vision", "--image", "busybox", "--input", "data", "--", "cat", "data"]
    assert ann("run", "--name", "first", *job) == "sent from a laptop\n"

    assert kube.api.get("namespaces", "drover-vision")["metadata"]["labels"][ENFORCE] == "baseline"
    kube.kubectl("-n", "drover", "delete", "pod", "drover-0")
    wait_until_it_serves()
    assert ann("logs", "first") == "sent from a laptop\n"
    findings = json.loads(in_pod("doctor", "--json"))["findings"]
    assert [each["check"] for each in findings if each["level"] != "ok"] == ["storage"]

    # A server outside the cluster gets the same account by token.yaml.
    kube.kubectl("apply", "-f", DEPLOY / "token.yaml")
    data = wait_until(lambda: kube.api.get("secrets", "drover-token", "drover").get("data"), "it")
    assert len(kube.api.with_token(base64.b64decode(data["token"]).decode()).list("nodes")) == 2
