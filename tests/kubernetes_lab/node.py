"""Makes a host into a node: containerd, a kubelet and kube-proxy."""

import json
import resource

from container_images import LENT

from .network import ADDRESSES, HEAD, NODES, PODS, PODS_OF, SERVICES
from .programs import CNI, CONTAINERD, KUBERNETES

CPUS, GIBIBYTES, GPUS = 32, 64, 8
PAUSE = "lab/pause:1"

# A kubelet sets these for the whole machine unless it finds them so. It is shown plain files.
KERNEL_SETTINGS = {
    "kernel/keys/root_maxbytes": 25_000_000,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
}


def prepare(host, state):
    """Gives it its routes, its disk and its apparent size. `state` lasts when the node dies."""
    for name in ("lib", "log"):
        (state / name).mkdir(parents=True, exist_ok=True)
    script = [f"ip route add {PODS_OF[n]} via {ADDRESSES[n]}" for n in NODES if n != host.name]
    script += [
        f"ip route add {SERVICES} dev eth0",
        "echo 1 > /proc/sys/net/ipv4/ip_forward",
        f"mount --bind {state}/lib /var/lib",
        f"mount --bind {state}/log /var/log",
        "mkdir /run/shown",
        f"sed '/^MemTotal/s/[0-9][0-9]*/{GIBIBYTES << 20}/' /proc/meminfo > /run/shown/meminfo",
        "mount --bind /run/shown/meminfo /proc/meminfo",
        "cd /sys/devices/system",
        "[ ! -d node ] || mount -t tmpfs none node",
        "mount -t tmpfs none cpu",
        f"echo 0-{CPUS - 1} > cpu/online",
        # With no topology the kubelet only counts them, and names none of them in a cpuset.
        f"mkdir cpu/cpu{{0..{CPUS - 1}}}",
        # Whatever else a daemon would change for the whole machine, it cannot.
        "mount -o remount,bind,ro /sys",
        "for part in fs kernel vm; do mount --bind -o ro /proc/sys/$part /proc/sys/$part; done",
    ]
    for name, value in KERNEL_SETTINGS.items():
        shown = f"/run/shown/{name.replace('/', '.')}"
        script += [f"echo {value} > {shown}", f"mount --bind {shown} /proc/sys/{name}"]
    # Among this host's own namespaces only, since its mounts began as private copies.
    script.append("mount --make-rshared /")
    host.run("bash", "-ec", "\n".join(script))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    return path


def start_containerd(host, state, registries):
    """`registries` maps a registry's name to the address that stands for it."""
    addresses = {"type": "host-local", "subnet": PODS_OF[host.name], "dataDir": "/run/addresses"}
    plugins = [
        {"type": "ptp", "ipam": {**addresses, "routes": [{"dst": "10.0.0.0/8"}]}},
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    write(state / "cni/lab.conflist", {"cniVersion": "0.4.0", "name": "lab", "plugins": plugins})
    for name, address in registries.items():  # Without [host], containerd 1.6 ignores the file.
        write(state / f"registries/{name}/hosts.toml", f'server = "http://{address}"\n[host]\n')

    base = json.loads(host.run(CONTAINERD / "ctr", "oci", "spec"))
    del base["process"]["rlimits"]
    lent = {"destination": LENT, "source": "/usr", "type": "bind", "options": ["rbind", "ro"]}
    base["mounts"] = [*(each for each in base["mounts"] if each["destination"] != "/run"), lent]
    cri = 'plugins."io.containerd.grpc.v1.cri"'
    settings = f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt"]
        [{cri}]
        sandbox_image = "{PAUSE}"
        disable_apparmor = true
        restrict_oom_score_adj = true
        cni = {{ bin_dir = "{CNI}", conf_dir = "{state}/cni" }}
        registry = {{ config_path = "{state}/registries" }}
        [{cri}.containerd.runtimes.runc]
        runtime_type = "io.containerd.runc.v2"
        runtime_path = "{CONTAINERD}/containerd-shim-runc-v2"
        base_runtime_spec = "{write(state / "base.json", base)}"
    """
    host.start(CONTAINERD / "containerd", "--config", write(state / "containerd.toml", settings))


def start_kubelet(host, state, authority, kubeconfig, changes):
    certificate, key = authority.issue(host.name, addresses=[ADDRESSES[host.name]])
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": str(authority.certificate)}},
        "tlsCertFile": str(certificate),
        "tlsPrivateKeyFile": str(key),
        "clusterDNS": [ADDRESSES[HEAD]],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        # It leaves the machine as it is, and minds neither its swap nor how full its disk is.
        "protectKernelDefaults": True,
        "oomScoreAdj": 0,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "volumePluginDir": "/var/lib/kubelet/volume-plugins",
        "failSwapOn": False,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "1Mi"},
        # It renews its lease four times as often as this.
        "nodeLeaseDurationSeconds": 8,
        "registryPullQPS": 0,
        "serializeImagePulls": False,
        **changes,
    }
    host.start(
        KUBERNETES / "kubelet",
        f"--config={write(state / 'kubelet.json', settings)}",
        f"--kubeconfig={kubeconfig}",
        f"--node-ip={ADDRESSES[host.name]}",
    )


def start_proxy(host, kubeconfig):
    # Zero leaves the table of connections, which is the whole machine's, as it is.
    untouched = ("max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait")
    host.start(
        KUBERNETES / "kube-proxy",
        f"--kubeconfig={kubeconfig}",
        f"--cluster-cidr={PODS}",
        "--oom-score-adj=0",
        *(f"--conntrack-{name}=0" for name in untouched),
    )
