"""Data sources: who keeps and uses them, and how each kind reaches a pod."""

import contextlib
import ssl
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from data_servers import GitServer, S3Server, WebServer, free_ports
from harness import FOREVER, Api, wait_until
from test_tls import Authority

ODD_KEYS = ("a b.txt", "a+b=c&d", "100%25", "données/数据.csv", 'q"uote', "#1 [x]{y}?", "-rf")
KEYS = {"accessKeySecret": "access", "secretKeySecret": "secret"}


@pytest.fixture
def git(sandbox, cleanup):
    server = cleanup.enter_context(GitServer(sandbox / "git"))
    cleanup.callback(server.gate.set)
    return server


@pytest.fixture(scope="module")
def s3():
    with tempfile.TemporaryDirectory(prefix="drover-") as name, S3Server(Path(name)) as server:
        server.put("public", {"hello": "world\n"})
        server.put("private", {f"odd keys/{key}": key for key in ODD_KEYS})
        server.put("private", {"odd keys/empty": "", "odd keys too/other": "no"})
        server.put("private", {f"many/{n % 7}/{n}": f"{n}\n" for n in range(1100)})
        yield server


@pytest.fixture
def data(sandbox):
    """Directories that anybody may write to: `open`, `kept` and `outside`."""
    for name in ("open", "kept", "outside"):
        (sandbox / name).mkdir()
        (sandbox / name).chmod(0o777)
        (sandbox / name / "file").write_text(f"{name}\n")
    paths = [{"path": f"{sandbox}/open"}, {"path": f"{sandbox}/kept", "readOnly": True}]
    return {"dataSources": {"hostPaths": paths}}


def create(server, name, owner="projects/default", **fields):
    return server.api.post(f"{owner}/data-sources", {"name": name, **fields})


def set_secrets(server, project="default", **values):
    for name, value in values.items():
        server.api.succeed("PUT", f"projects/{project}/secrets/{name}", value.encode())


def failure_with(server, name):
    report = server.submit("true", dataSources=[name]).wait()
    assert (report["phase"], report["reason"]) == ("Failed", "LaunchFailure")
    return report["message"]


def command_lines():
    lines = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            lines.append((process / "cmdline").read_text(errors="replace"))
    return "\n".join(lines)


def all_that_is_told(job):
    routes = [job.route, f"{job.route}/events", f"{job.route}/logs", "data-sources", "audit"]
    replies = [job.server.api.succeed("GET", route).body.decode() for route in routes]
    return "\n".join([*replies, job.server.output.read_text()])


def test_a_source_is_kept_by_flags_and_by_a_file(server, cli):
    cli("data-source", "create", "code", "--git", "https://example.org/a.git", "--revision", "1.10")
    cli("data-source", "update", "code", "--read-only", "--mount-path", "/src/")
    text = cli("data-source", "get", "code", "--yaml").replace("name: code", "name: twin")
    server.write("twin.yaml", "\ufeff" + text.replace("\n", "\r\n"))
    cli("data-source", "create", "-f", "twin.yaml")
    cli("data-source", "update", "code", "--revision", "", "--read-only=false")

    code, twin = cli.json("data-source", "list")["dataSources"]
    assert (code["git"], code["readOnly"]) == ({"url": "https://example.org/a.git"}, False)
    assert (twin["git"]["revision"], twin["readOnly"], twin["mountPath"]) == ("1.10", True, "/src")
    assert "DROVER_DATA_TWIN" in cli("data-source", "get", "twin")
    assert "has a data source twin" in cli.refused("data-source", "create", "-f", "twin.yaml")
    cli("data-source", "delete", "twin")
    assert "twin" not in cli("data-source", "list")
    assert "did you mean code?" in cli.refused("data-source", "get", "cod")

    server.write("bad.yaml", "name: bad\ns3:\n  bucket: s3://scans\n")
    assert "bad.yaml:3: s3.bucket" in cli.refused("data-source", "create", "-f", "bad.yaml")


def test_a_bad_definition_is_refused_by_its_field(start_server, data, sandbox):
    server, url = start_server(**data), "https://example.org/a.git"
    urls = ["ext::sh -c id", "file:///etc", "/etc", "--upload-pack=id", "ssh://-oProxyCommand/a"]
    urls += ["git@-x:a", "https://ann:hunter2@example.org/a", "https://example.org/a\nb"]
    paths = ["/etc", f"{sandbox}/open/../outside", f"{sandbox}/opener", "open"]
    mounts = ["/", "/proc/x", "data", "/a:b", "/a/../etc"]
    cases = [
        *(("git.url", {"git": {"url": each}}) for each in urls),
        *(("hostPath", {"hostPath": each}) for each in paths),
        *(("mountPath", {"git": {"url": url}, "mountPath": each}) for each in mounts),
        ("git.revision", {"git": {"url": url, "revision": "--orphan=x"}}),
        ("git.tokenSecret", {"git": {"url": url, "tokenSecret": "hunter2"}}),
        ("s3", {"git": {"url": url}, "s3": {"bucket": "b"}}),
        ("s3.endpoint", {"s3": {"bucket": "b", "endpoint": "https://example.org/b"}}),
        ("s3.prefix", {"s3": {"bucket": "b", "prefix": "/train/"}}),
        ("s3.secretKeySecret", {"s3": {"bucket": "b", "accessKeySecret": "a"}}),
        ("configFiles", {"configFiles": {"../x": "y"}}),
        ("name", {"name": "Big_Data", "git": {"url": url}}),
    ]
    for field, fields in cases:
        reply = server.api.request("POST", "projects/default/data-sources", {"name": "x", **fields})
        assert (reply.status, reply.error["field"]) == (400, field), fields
        assert b"hunter2" not in reply.body
    assert server.api.get("data-sources")["total"] == 0
    assert "hunter2" not in str(server.api.get("audit"))

    server.configure(dataSources={"hostPaths": [{"path": "/mnt/../etc"}]})
    assert "dataSources.hostPaths[0].path" in server.api.request("POST", "reload").error["message"]


def test_a_name_means_the_projects_source_and_then_its_departments(server, api, accounts):
    for name in ("head", "ann"):
        api.post("users", {"name": name, "unixAccount": accounts[0]})
    api.post("departments", {"name": "ai", "administrators": ["head"]})
    for name in ("vision", "speech"):
        api.post("projects", {"name": name, "department": "ai", "members": ["ann"]})
    head, ann = (Api(server.url, server.token(user=name)) for name in ("head", "ann"))
    head.post("departments/ai/data-sources", {"name": "c", "configFiles": {"f": "ai"}})
    own = head.post("projects/vision/data-sources", {"name": "c", "configFiles": {"f": "vision"}})

    def read_in(project):
        return server.submit("cat $DROVER_DATA_C/f", project=project, dataSources=["c"]).output()

    assert "hides" in own["warnings"][0]
    assert (read_in("vision"), read_in("speech")) == ("vision", "ai")
    assert ann.get("data-sources", project="speech")["total"] == 1
    assert "has none of that name" in server.cli.refused("run", "--data-source", "c", "--", "true")
    assert "project vision, department ai" in server.cli.refused("data-source", "delete", "c")

    theirs = ann.post("workloads", {"command": "true", "project": "vision", "hold": True})
    route, patch = f"workloads/{theirs['id']}", {"dataSources": ["c"]}
    assert api.request("PATCH", route, patch).refusal == (403, "Forbidden")
    ann.succeed("PATCH", route, patch)
    assert "Data sources" in server.cli("get", theirs["id"])

    api.succeed("DELETE", "projects/vision")
    assert [each["department"] for each in api.get("data-sources")["dataSources"]] == ["ai"]
    api.succeed("DELETE", "projects/speech")
    api.succeed("DELETE", "departments/ai")
    api.post("departments", {"name": "ai"})
    assert api.get("data-sources")["total"] == 0


def test_a_source_in_use_is_deleted_only_by_force(server, cli):
    create(server, "c", configFiles={"f": "x"})
    running = server.submit(FOREVER, dataSources=["c"]).wait_for_log()

    assert f"1 live workload: {running}" in cli.refused("data-source", "delete", "c")
    cli("data-source", "delete", "c", "--force")
    assert cli("exec", running, "--", "sh", "-c", "cat $DROVER_DATA_C/f") == "x"
    cli("restart", running)
    assert "has none of that name" in running.wait_for("Failed")["message"]


def test_files_are_private_to_the_pod_and_never_hold_a_users_own_secret(server, cli):
    cli("secret", "set", "key", stdin="personal")
    words = ("data-source", "create", "keys", "--secret-file", "id=key")
    assert "project default has no secret" in cli.refused(*words)
    cli("secret", "set", "key", "-p", "default", stdin="shared")
    cli(*words)
    server.write("raw.bin", b"\xef\xbb\xbfa\r\n\xff\x00")
    cli("data-source", "create", "conf", "--config-file", "raw.bin")
    script = "echo $DROVER_DATA_KEYS; cat $DROVER_DATA_KEYS/id; cmp raw.bin $DROVER_DATA_CONF/*"

    path, value = server.submit(script, dataSources=["keys", "conf"]).output().split()
    assert value == "shared"
    assert path.startswith("/tmp/drover-pod-")
    wait_until(lambda: not Path(path).exists(), "the files to go")


def test_a_host_path_is_checked_again_on_the_node(start_server, data, sandbox):
    server = start_server(**data)
    for name in ("outside", "kept"):
        (sandbox / "open" / name).symlink_to(f"../{name}")
    for name in ("outside", "kept", "missing", "file"):
        create(server, name, hostPath=f"{sandbox}/open/{name}")

    assert server.submit("cat $DROVER_DATA_FILE", dataSources=["file"]).output() == "open\n"
    assert "which the server does not allow" in failure_with(server, "outside")
    assert "allows only read-only" in failure_with(server, "kept")
    assert f"node {server.node()['name']} has no {sandbox}" in failure_with(server, "missing")

    server.configure()
    server.api.post("reload")
    assert "not within" in server.cli.refused("submit", "--data-source", "file", "--", "true")


@pytest.mark.parametrize("account", ["root", "nobody"])
def test_roots_server_enforces_read_only(start_server, data, sandbox, git, accounts, account):
    server = start_server(**data)
    create(server, "open", hostPath=f"{sandbox}/open")
    assert create(server, "kept", hostPath=f"{sandbox}/kept")["readOnly"]
    create(server, "code", git={"url": f"{git.url}/open/code.git"}, readOnly=True)
    script = "for d in $DROVER_DATA_{OPEN,KEPT,CODE}; do touch $d/new 2>&1; done; true"

    user = server.used_by(account)
    log = user.submit(script, dataSources=["open", "kept", "code"]).output()
    assert [line.split(": ")[-1] for line in log.splitlines()] == ["Read-only file system"] * 2
    assert (sandbox / "open/new").owner() == account
    (sandbox / "kept/new").touch()


def test_another_server_says_what_it_cannot_enforce(new_server, data, sandbox, git, accounts):
    server = new_server(account="nobody").configure(**data).start().used_by("nobody")
    create(server, "kept", hostPath=f"{sandbox}/kept")
    create(server, "code", git={"url": f"{git.url}/open/code.git"}, readOnly=True)

    result = server.cli.attempt("submit", "--data-source", "kept", "--", "true")
    assert "kept is meant to be read-only" in result.stderr
    script = "echo $DROVER_DATA_CODE; ! echo x >> $DROVER_DATA_CODE/version"
    job = server.submit(script, dataSources=["kept", "code"])
    warning, path, refusal = job.output().splitlines()
    assert "kept: it cannot be made read-only" in warning
    assert "Permission denied" in refusal
    server.cli("delete", job)
    wait_until(lambda: not Path(path).exists(), "the copy to go")


def test_git_checks_out_a_branch_a_tag_or_a_commit(server, git):
    set_secrets(server, token=f"{git.token}\n")
    revisions = {"a": "", "b": "next", "c": "v1", "d": git.first[:9]}
    for name, revision in revisions.items():
        source = {"url": f"{git.url}/code.git", "revision": revision, "tokenSecret": "token"}
        create(server, name, git=source)
    script = "cat $DROVER_DATA_{A,B,C,D}/version; git -C $DROVER_DATA_B status --short --branch"

    lines = server.submit(script, dataSources=list(revisions)).output().splitlines()
    assert lines == ["two", "three", "one", "one", "## next...origin/next"]


def test_gits_failures_are_told_apart(server, git):
    set_secrets(server, token=git.token, wrong="wrong")
    good = {"url": f"{git.url}/code.git", "tokenSecret": "token"}
    closed = f"127.0.0.1:{free_ports(1)[0]}"
    cases = [
        ("refused the token", {**good, "tokenSecret": "wrong"}),
        ("asks for a token", {"url": good["url"]}),
        ("there is no repository", {**good, "url": f"{git.url}/other.git"}),
        ('no branch, tag or commit "version"', {**good, "revision": "version"}),
        ("cannot reach the server", {**good, "url": f"http://{closed}/code.git"}),
        ("cannot reach the server", {"url": f"ssh://git@{closed}/code.git"}),
    ]
    for number, (words, source) in enumerate(cases):
        create(server, f"s{number}", git=source)
        assert words in failure_with(server, f"s{number}")


def test_a_token_goes_to_its_own_server_and_nowhere_else(server, git, cleanup):
    mark = git.token[2:26]
    set_secrets(server, token=git.token)
    create(server, "code", git={"url": f"{git.url}/code.git", "tokenSecret": "token"})
    server.write(".gitconfig", "[credential]\n\thelper = store\n")
    git.gate.clear()
    job = server.submit("env", dataSources=["code"], env={"HOME": str(server.work)})
    wait_until(lambda: git.clones, "the clone")
    wait_until(lambda: "Copying data source code" in job.get()["message"], "its progress")
    assert job.get()["phase"] == "Initializing"
    assert mark not in command_lines()
    git.gate.set()
    job.output()

    assert mark not in all_that_is_told(job)
    files = [*server.work.rglob("*"), *(server.home / "work").rglob("*")]
    assert any(path.name == "config" for path in files)
    assert not [path for path in files if path.is_file() and mark.encode() in path.read_bytes()]

    def redirect(request):
        return 302, {"Location": git.url + request.path}, b""

    mover = cleanup.enter_context(WebServer(redirect))
    create(server, "moved", git={"url": f"{mover.url}/code.git", "tokenSecret": "token"})
    assert "redirects elsewhere" in failure_with(server, "moved")


def test_a_servers_certificate_must_be_trusted(server, sandbox, cleanup):
    authority = Authority(sandbox / "authority")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue().values())
    git = GitServer(sandbox / "git")
    bucket = WebServer(lambda _: (200, {}, b"<ListBucketResult></ListBucketResult>"))
    for each in (git, bucket):
        each.socket = context.wrap_socket(each.socket, server_side=True)
        cleanup.enter_context(each).url = each.url.replace("http:", "https:")
    set_secrets(server, token=git.token)
    create(server, "code", git={"url": f"{git.url}/code.git", "tokenSecret": "token"})
    create(server, "scans", s3={"endpoint": bucket.url, "bucket": "b"})

    assert "certificate" in failure_with(server, "code")
    assert "certificate" in failure_with(server, "scans")
    trusting = {"dataSources": ["code", "scans"], "env": {"SSL_CERT_FILE": str(authority.root)}}
    assert server.submit("cat $DROVER_DATA_CODE/version", **trusting).output() == "two\n"


def test_runs_share_one_copy_and_one_that_was_cut_short_is_made_again(server, git):
    create(server, "code", git={"url": f"{git.url}/open/code.git"})
    git.gate.clear()
    script = "cat $DROVER_DATA_CODE/version; ls -A $DROVER_DATA_CODE/.. | grep -c partial; true"
    job = server.submit(script, dataSources=["code"], array="1-4")
    wait_until(lambda: git.clones, "the clone")
    server.cli("stop", job)
    job.wait()
    cut_short = git.clones
    git.gate.set()
    server.cli("resume", job)

    assert job.wait()["phase"] == "Completed"
    assert [job.run(index).log() for index in range(1, 5)] == ["two\n0\n"] * 4
    assert git.clones == cut_short + 1


def test_a_resumed_workload_keeps_its_edits(server, git):
    create(server, "code", git={"url": f"{git.url}/open/code.git"})
    script = f"cd $DROVER_DATA_CODE; echo edit >> version; xargs < version; {FOREVER}"
    job = server.submit(script, dataSources=["code"]).wait_for_log("two edit")

    server.cli("restart", job)
    job.wait_for_log("two edit edit")
    server.cli("data-source", "update", "code", "--revision", "next")
    server.cli("restart", job)
    job.wait_for_log("three edit")


def test_s3_copies_every_object_of_a_folder_whatever_its_key(server, s3):
    set_secrets(server, access=s3.access_key, secret=s3.secret_key)
    private = {"endpoint": s3.url, "bucket": "private", **KEYS}
    create(server, "odd", s3={**private, "prefix": "odd keys"})
    create(server, "many", s3={**private, "prefix": "many/"}, readOnly=True)
    create(server, "open", s3={"endpoint": s3.url, "bucket": "public"})
    script = "echo $DROVER_DATA_{ODD,MANY}; cat $DROVER_DATA_OPEN/hello; env"

    job = server.submit(script, dataSources=["odd", "many", "open"])
    odd, many, hello = job.output().split()[:3]
    assert files_in(odd) == {"empty": "", **{key: key for key in ODD_KEYS}}
    assert files_in(many) == {f"{n % 7}/{n}": f"{n}\n" for n in range(1100)}
    assert hello == "world"
    told = all_that_is_told(job)
    assert s3.access_key not in told
    assert s3.secret_key not in told


def files_in(directory):
    paths = (path for path in Path(directory).rglob("*") if path.is_file())
    return {str(path.relative_to(directory)): path.read_text() for path in paths}


def test_s3s_failures_are_told_apart(server, s3):
    set_secrets(server, access=s3.access_key, secret=s3.secret_key, wrong="wrong")
    good = {"endpoint": s3.url, "bucket": "private", **KEYS}
    cases = {
        "refused the access key": {**good, "accessKeySecret": "wrong"},
        "refused the secret key": {**good, "secretKeySecret": "wrong"},
        "is not public": {"endpoint": s3.url, "bucket": "private"},
        "there is no bucket": {**good, "bucket": "absent"},
        "has nothing under": {**good, "prefix": "odd"},
        "cannot reach the server": {**good, "endpoint": f"http://127.0.0.1:{free_ports(1)[0]}"},
    }
    for number, (words, source) in enumerate(cases.items()):
        create(server, f"s{number}", s3=source)
        assert words in failure_with(server, f"s{number}")


def test_no_key_leads_out_of_a_copy_and_no_object_is_taken_in_part(server, cleanup):
    """SeaweedFS can hold no such keys, and breaks no connection, so this server stands in."""
    keys = ["../escape", "a/../../escape", "/rooted", "b//c", "b", "x\\y", "cut"]
    cuts, seen = [2], []

    def answer(request):
        seen.append(command_lines())
        if "list-type" in request.path:
            items = "".join(
                f"<Contents><Key>{quote(k)}</Key><Size>4</Size></Contents>" for k in keys
            )
            text = f"<ListBucketResult><EncodingType>url</EncodingType>{items}</ListBucketResult>"
            return 200, {}, text.encode()
        key = unquote(request.path).removeprefix("/b/")
        if key == "cut" and cuts[0]:
            cuts[0] -= 1
            return 200, {"Content-Length": 4}, b"da"
        return (200, {}, b"data") if key in keys else (404, {}, b"")

    set_secrets(server, access="hushed-access", secret="hushed-secret-key")
    endpoint = cleanup.enter_context(WebServer(answer)).url
    create(server, "odd", s3={"endpoint": endpoint, "bucket": "b", **KEYS})

    *warnings, path = (
        server.submit("echo $DROVER_DATA_ODD", dataSources=["odd"]).output().split("\n")[:-1]
    )
    assert files_in(path) == dict.fromkeys(["rooted", "b/c", "x\\y", "cut"], "data")
    assert [line.split('"')[1] for line in warnings] == ["../escape", "a/../../escape", "b"]
    assert not list(server.home.rglob("escape"))
    assert "hushed-access" not in "".join(seen)
    cuts[0] = 3
    assert 'cannot copy object "cut"' in failure_with(server, "odd")


@pytest.mark.parametrize("account", ["root", "nobody"])
def test_a_container_sees_each_source_at_its_mount_path(
    start_container_server, data, sandbox, git, s3, accounts, account
):
    server = start_container_server(**data)
    set_secrets(server, token=git.token, access=s3.access_key, secret=s3.secret_key, key="key\n")
    create(server, "open", hostPath=f"{sandbox}/open", mountPath="/mnt/my data")
    create(server, "kept", hostPath=f"{sandbox}/kept")
    create(server, "code", git={"url": f"{git.url}/code.git", "tokenSecret": "token"})
    create(server, "scans", s3={"endpoint": s3.url, "bucket": "public", **KEYS}, readOnly=True)
    create(server, "keys", secretFiles={"id": "key"}, mountPath="/etc/keys")
    create(server, "inner", configFiles={"f": "x"}, mountPath="/data/code/conf")
    script = """cat "$DROVER_DATA_OPEN/file" /data/*/file /data/*/version /data/*/hello /etc/keys/id
    for d in /mnt/my* /data/* /etc/keys; do touch "$d/new" 2>/dev/null && echo $d; done; true"""

    names = ["open", "kept", "code", "scans", "keys"]
    lines = server.used_by(account).submit(script, image="busybox", dataSources=names).output()
    assert lines.splitlines() == [
        "open",
        "kept",
        "two",
        "world",
        "key",
        "/mnt/my data",
        "/data/code",
    ]
    assert (sandbox / "open/new").owner() == account

    clash = {"image": "busybox", "dataSources": ["code", "inner"]}
    assert "overlaps /data/code" in server.api.request("POST", "workloads", clash).error["message"]
