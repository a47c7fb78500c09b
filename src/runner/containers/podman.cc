#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/text.h"
#include "os/cgroup_layout.h"
#include "os/file.h"
#include "runner/containers/frontend.h"
#include "runner/containers/podman_gpus.h"
#include "runner/containers/podman_store.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"

namespace drover::runner::containers {
namespace {

using Words = Frontend::Words;

bool has_subordinate_ids(const protocol::Launch& launch) {
  const std::string ranges = os::read_file("/etc/subuid").value_or("");
  const std::string name = value_in(launch.environment, "LOGNAME").value_or("");
  return std::ranges::any_of(split(ranges, '\n'), [&](std::string_view line) {
    return line.starts_with(name + ':') || line.starts_with(formatted("{}:", launch.uid));
  });
}

/// Root's podman would raise it, and fail where root may not.
std::string limit_option(std::string_view name, int resource) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  if (resource == RLIMIT_NPROC) {
    // podman first lowers its own to this.
    const auto most = parse_integer(trim(os::read_file("/proc/sys/kernel/pid_max").value_or("")));
    if (most) limit.rlim_max = std::min(limit.rlim_max, static_cast<rlim_t>(*most));
  }
  return formatted("--ulimit={0}={1}:{1}", name, static_cast<std::int64_t>(limit.rlim_max));
}

/// The containers that podman takes for running were all killed, and its pause process with them.
bool has_lost_its_namespace(const Result<ToolEnd>& end) {
  return end && end->exit_code != 0 &&
         end->errors.find("invalid internal status") != std::string::npos;
}

class Podman final : public Frontend {
 public:
  Podman(const protocol::Launch& launch, std::string path)
      : launch_(launch), path_(std::move(path)), store_(PodmanStore::of(launch)) {
    const os::OwnCgroups cgroups = os::find_own_cgroups();
    has_cgroups_v1_ = cgroups.v1.contains("memory");
    const auto runc = find_tool(launch, "runc");
    const auto crun = find_tool(launch, "crun");
    // crun refuses a node that has both versions of cgroups.
    uses_runc_ = runc && (!crun || (has_cgroups_v1_ && !cgroups.v2.empty()));
    oci_runtime_ = uses_runc_ ? *runc : crun.value_or("crun");
  }

  [[nodiscard]] bool is_podman() const override { return true; }

  Result<> prepare() override {
    if (os::exists(prepared_mark())) return {};
    const Fd lock = TRY(store_.open());
    TRY(write_credentials(launch_));
    TRY(os::make_directory(downloads(), 0700));
    Result<ToolEnd> trial = run({"images", "--quiet"});
    const auto fails_at = [&](std::string_view word) {
      return trial && trial->exit_code != 0 && trial->errors.find(word) != std::string::npos;
    };
    if (!is_root() && fails_at("overlay") &&
        !os::exists(store_.images + "/overlay/overlay-images")) {
      TRY(os::make_directory(store_.images + "/vfs", 0700));
      trial = run({"images", "--quiet"});
    }
    const ToolEnd end = TRY(std::move(trial));
    if (end.exit_code != 0) {
      return fail(ErrorCode::Unavailable, "podman does not work here: " + gist_of(end.errors),
                  "`drover doctor` on the node says what it lacks");
    }
    TRY(write_script());
    return os::make_directory(prepared_mark(), 0700);
  }

  [[nodiscard]] Invocation command(Words words) const override {
    Invocation call{program(), tool_environment(launch_)};
    std::ranges::move(words, std::back_inserter(call.arguments));
    for (const auto& [name, value] : variables()) set_variable(call.environment, name, value);
    set_variable(call.environment, "REGISTRY_AUTH_FILE", credentials_file(launch_));
    set_variable(call.environment, "DOCKER_CONFIG", credentials_directory(launch_));
    set_variable(call.environment, "TMPDIR", downloads());
    return call;
  }

  Result<ToolEnd> run(Words words, const TellProgress& on_line = {}) const override {
    Result<ToolEnd> end = Frontend::run(words, on_line);
    if (!has_lost_its_namespace(end)) return end;
    // It says the same if the last container has only just ended, and migrating stops any new one.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    end = Frontend::run(words, on_line);
    if (!has_lost_its_namespace(end)) return end;
    (void)Frontend::run({"system", "migrate"});
    return Frontend::run(std::move(words), on_line);
  }

  [[nodiscard]] Words pod_options() const override {
    Words words = label_options(launch_);
    std::ranges::move(node_options(launch_), std::back_inserter(words));
    std::ranges::move(cgroup_options(), std::back_inserter(words));
    words.push_back(limit_option("nofile", RLIMIT_NOFILE));
    words.push_back(limit_option("nproc", RLIMIT_NPROC));
    words.emplace_back("--http-proxy=false");
    if (!is_root()) {
      words.emplace_back("--group-add=keep-groups");
      return words;
    }
    for (const std::uint32_t group : launch_.groups) {
      words.push_back(formatted("--group-add={}", group));
    }
    return words;
  }

  /// Root in the container is the owner. To keep the owner's number there, podman would have to
  /// copy the whole image.
  [[nodiscard]] Words user_options() const override { return {"--user=0:0", "--userns=host"}; }

  [[nodiscard]] Result<Words> gpu_options(
      const std::vector<protocol::GrantedGpu>& gpus) const override {
    std::vector<protocol::GrantedGpu> real = gpus;
    std::erase_if(real, [](const protocol::GrantedGpu& gpu) { return gpu.is_placeholder; });
    if (real.empty()) return podman_gpu_options(real, {});
    const ToolEnd end = TRY(run({"--version"}));
    const std::string_view line = trim(end.output);
    return podman_gpu_options(
        real, GpuSupport::of_this_node(std::string(line.substr(line.rfind(' ') + 1))));
  }

  [[nodiscard]] Result<Words> mount_options(const protocol::Mount& mount) const override {
    return bind_options(mount);
  }

  [[nodiscard]] Words registry_options(std::string_view registry) const override {
    if (!is_insecure(launch_.setup->containers, registry)) return {};
    return {"--tls-verify=false"};
  }

  void adopt_image(const std::string& name) override {
    const std::string own = store_.home + "/.local/share/containers/storage";
    for (const char* driver : {"overlay", "vfs"}) {
      if (is_root() || !os::exists(formatted("{}/{}-images/images.json", own, driver))) continue;
      const Result<ToolEnd> copied =
          run({"pull", "--quiet",
               formatted("containers-storage:[{}@{}+{}/run]{}", driver, own, downloads(), name)});
      if (!copied || copied->exit_code != 0) continue;
      (void)run({"tag", std::string(trim(copied->output)), name});
      return;
    }
  }

  void remove_containers() override {
    if (os::exists(prepared_mark())) remove(containers_to_remove(*this, launch_));
    (void)os::remove_tree(downloads());
  }

 private:
  [[nodiscard]] bool is_root() const { return launch_.uid == 0; }

  [[nodiscard]] std::string prepared_mark() const { return launch_.setup->private_dir + "/podman"; }

  /// A pull that is stopped leaves its layers there.
  [[nodiscard]] std::string downloads() const {
    const std::string& private_dir = launch_.setup->private_dir;
    return store_.directory + private_dir.substr(private_dir.rfind('/'));
  }

  [[nodiscard]] Words program() const {
    Words words{path_, "--log-level=error", "--cgroup-manager=cgroupfs",
                "--runtime=" + oci_runtime_};
    if (is_root()) return words;
    const std::string_view driver = os::exists(store_.images + "/vfs") ? "vfs" : "overlay";
    words.insert(
        words.end(),
        {formatted("--storage-driver={}", driver), formatted("--root={}/{}", store_.images, driver),
         formatted("--runroot={}/{}", store_.runtime_directory(), driver),
         formatted("--tmpdir={}/libpod/tmp", store_.runtime_directory()), "--events-backend=file"});
    if (!has_subordinate_ids(launch_)) {
      words.push_back(formatted("--storage-opt={}.ignore_chown_errors=true", driver));
    }
    return words;
  }

  [[nodiscard]] std::map<std::string, std::string> variables() const {
    if (is_root()) return {{"HOME", store_.home}};
    // With a session bus, it would have systemd move it out of the pod's cgroup.
    return {{"HOME", store_.home},
            {"XDG_DATA_HOME", store_.images},
            {"XDG_RUNTIME_DIR", store_.runtime_directory()},
            {"DBUS_SESSION_BUS_ADDRESS", "unix:path=/dev/null"}};
  }

  /// For the owner, to list and remove images.
  [[nodiscard]] Result<> write_script() const {
    Words words{"exec", "env"};
    for (const auto& [name, value] : variables()) {
      words.push_back(formatted("{}={}", name, shell_quote(value)));
    }
    std::ranges::transform(program(), std::back_inserter(words), shell_quote);
    const std::string script = formatted("#!/bin/sh\n{} \"$@\"\n", join(words, " "));
    const std::string path = store_.directory + "/podman";
    if (os::read_file(path).value_or("") == script) return {};
    return os::replace_file(path, script, 0700);
  }

  /// runc cannot do without a cgroup of its own, so that goes beneath the pod's.
  [[nodiscard]] Words cgroup_options() const {
    if (!uses_runc_) return {"--cgroups=disabled"};
    Words words{"--cgroups=no-conmon"};
    if (is_root()) words.emplace_back("--pids-limit=-1");
    if (has_cgroups_v1_) {
      // It takes a relative path from its own cgroup, in each hierarchy. In v2, from the parent.
      if (is_root()) words.emplace_back("--cgroup-parent=.");
      return words;
    }
    const std::string memberships = os::read_file("/proc/self/cgroup").value_or("");
    for (const std::string_view line : split(memberships, '\n')) {
      if (line.starts_with("0::")) words.push_back(formatted("--cgroup-parent={}", line.substr(3)));
    }
    return words;
  }

  void remove(const Words& ids) const {
    for (const std::string& id : ids) {
      // If its monitor was killed, the first try may only find that out.
      const Result<ToolEnd> end = run({"rm", "--force", "--volumes", "--time=0", id});
      if (!end || end->exit_code != 0) (void)run({"rm", "--force", "--volumes", id});
      // podman then forgets it without having its cgroups removed.
      if (is_root()) {
        (void)run_tool({{oci_runtime_, "delete", "--force", id}, tool_environment(launch_)});
      }
    }
  }

  const protocol::Launch& launch_;
  std::string path_;
  PodmanStore store_;
  std::string oci_runtime_;
  bool uses_runc_ = false;
  bool has_cgroups_v1_ = false;
};

}  // namespace

std::unique_ptr<Frontend> make_podman(const protocol::Launch& launch) {
  std::optional<std::string> path = find_tool(launch, "podman");
  if (!path) return nullptr;
  return std::make_unique<Podman>(launch, std::move(*path));
}

}  // namespace drover::runner::containers
