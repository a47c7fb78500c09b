#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "os/file.h"
#include "os/machine.h"
#include "runner/containers/containers.h"
#include "runner/containers/frontend.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"

namespace drover::runner::containers {
namespace {

using Words = Frontend::Words;

constexpr Bytes least_memory = mebibytes(6);

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

class DockerClient final : public Frontend {
 public:
  DockerClient(const protocol::Launch& launch, std::string path)
      : launch_(launch), path_(std::move(path)) {}

  [[nodiscard]] bool is_podman() const override { return false; }

  Result<> prepare() override {
    if (os::exists(facts_file())) return {};
    const Fd lock = TRY(os::open_file(facts_file() + ".lock", O_RDWR | O_CREAT));
    ::flock(lock.get(), LOCK_EX);
    TRY(write_credentials(launch_));
    const ToolEnd end = TRY(run({"info", "--format={{.ServerVersion}} {{json .SecurityOptions}}"}));
    // Some versions of the client exit with 0 though they have reached no daemon.
    if (end.exit_code == 0 && !end.output.empty() && end.output[0] != ' ') {
      return os::replace_file(facts_file(), end.output, 0600);
    }
    if (has(end.errors, "permission denied")) {
      return fail(ErrorCode::Forbidden, "the owner's account may not use Docker's daemon",
                  "an administrator can install podman, which needs no special rights");
    }
    return fail(ErrorCode::Unavailable, "Docker's daemon does not answer: " + gist_of(end.errors),
                "an administrator can start it, or install podman");
  }

  [[nodiscard]] Invocation command(Words words) const override {
    Invocation call{std::move(words), tool_environment(launch_)};
    call.arguments.insert(call.arguments.begin(), path_);
    set_variable(call.environment, "DOCKER_CONFIG", credentials_directory(launch_));
    const std::string own_socket = formatted("/run/user/{}/docker.sock", launch_.uid);
    if (const char* host = std::getenv("DOCKER_HOST")) {
      set_variable(call.environment, "DOCKER_HOST", host);
    } else if (os::exists(own_socket)) {
      set_variable(call.environment, "DOCKER_HOST", "unix://" + own_socket);
    }
    return call;
  }

  /// The daemon starts containers outside the pod's cgroups, so each is given the pod's limits.
  [[nodiscard]] Words pod_options() const override {
    Words words = label_options(launch_);
    std::ranges::move(node_options(launch_), std::back_inserter(words));
    if (const auto cpus = launch_.limits.cpus) {
      words.push_back("--cpus=" + format_milli(std::min(*cpus, os::usable_cpus())));
    }
    if (const auto memory = launch_.limits.memory) {
      const std::int64_t bytes = std::max(*memory, least_memory).count;
      words.push_back(formatted("--memory={}", bytes));
      words.push_back(formatted("--memory-swap={}", bytes));
    }
    if (is_rootless()) return words;
    for (const std::uint32_t group : launch_.groups) {
      words.push_back(formatted("--group-add={}", group));
    }
    return words;
  }

  [[nodiscard]] Words user_options() const override {
    if (is_rootless()) return {"--user=0:0"};
    return {formatted("--user={}:{}", launch_.uid, launch_.gid), "--userns=host"};
  }

  [[nodiscard]] Result<Words> gpu_options(
      const std::vector<protocol::GrantedGpu>& gpus) const override {
    Words names;
    for (const protocol::GrantedGpu& gpu : gpus) {
      if (gpu.is_placeholder) continue;
      names.push_back(gpu.uuid.empty() ? std::to_string(gpu.index) : gpu.uuid);
    }
    if (names.empty()) return Words{"--env=NVIDIA_VISIBLE_DEVICES=void"};
    // The daemon looks for the same program.
    if (!find_tool(launch_, "nvidia-container-runtime-hook")) {
      return fail(ErrorCode::Unsupported,
                  "Docker cannot pass GPUs into a container: the node has no "
                  "nvidia-container-runtime-hook",
                  "an administrator can install the NVIDIA Container Toolkit, and restart Docker");
    }
    // The option takes a line of CSV.
    return Words{formatted("--gpus=\"device={}\"", join(names, ",")),
                 "--env=NVIDIA_VISIBLE_DEVICES=" + join(names, ",")};
  }

  [[nodiscard]] Result<Words> mount_options(const protocol::Mount& mount) const override {
    return bind_options(mount);
  }

  /// The daemon has its own list.
  [[nodiscard]] Words registry_options(std::string_view /*registry*/) const override { return {}; }

  void remove_containers() override {
    if (!os::exists(facts_file())) return;
    Words words = containers_to_remove(*this, launch_);
    if (words.empty()) return;
    words.insert(words.begin(), {"rm", "--force", "--volumes"});
    (void)run(std::move(words));
  }

 private:
  [[nodiscard]] std::string facts_file() const { return docker_daemon_file(launch_); }

  [[nodiscard]] bool is_rootless() const {
    return has(os::read_file(facts_file()).value_or(""), "name=rootless");
  }

  const protocol::Launch& launch_;
  std::string path_;
};

bool is_podmans_script(const std::string& path) {
  const std::string text = os::read_file(path, 4096).value_or("");
  return text.starts_with("#!") && has(text, "/podman \"$@\"");
}

}  // namespace

std::string docker_daemon_file(const protocol::Launch& launch) {
  return launch.setup->private_dir + "/docker-daemon";
}

std::unique_ptr<Frontend> make_docker(const protocol::Launch& launch) {
  std::optional<std::string> path = find_tool(launch, "docker");
  if (!path || is_podmans_script(*path)) return nullptr;
  return std::make_unique<DockerClient>(launch, std::move(*path));
}

}  // namespace drover::runner::containers
