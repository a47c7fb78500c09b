#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "os/file.h"
#include "runner/containers/devices.h"
#include "runner/containers/docker_command.h"
#include "runner/containers/docker_command_gpus.h"

namespace drover::runner::containers::docker_command {
namespace {

/// What an option sets: two with the same subject cannot both be given.
std::string subject_of(const Option& option) {
  if (option.name == "memory-swap") return "memory";
  if (is_among(option.name, "cpu-quota cpu-period")) return "cpus";
  if (is_among(option.name, "memory cpus shm-size pids-limit group-add http-proxy"))
    return option.name;
  const std::string value = option.value.value_or("");
  return option.name == "ulimit" ? "ulimit " + value.substr(0, value.find('=')) : "";
}

/// Of Docker's "512m", "1.5g" or "2GiB".
std::optional<std::int64_t> bytes_in(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::size_t power = std::string_view("kmgt").find(to_lower(text.substr(digits, 1)));
  const bool has_unit = digits < text.size() && power != std::string_view::npos;
  return scale_decimal(text.substr(0, digits), has_unit ? 1LL << (10 * (power + 1)) : 1);
}

/// Whether the caller asks for no limit, or for more than the pod has.
bool exceeds_pod(const Arguments& arguments, std::string_view subject,
                 const protocol::Limits& limits) {
  const auto is_over = [](std::optional<std::int64_t> asked, std::int64_t most) {
    return !asked || *asked == 0 || *asked > most;
  };
  if (subject == "memory" && limits.memory) {
    return is_over(bytes_in(arguments.value_of("memory").value_or("0")), limits.memory->count);
  }
  return subject == "cpus" && limits.cpus &&
         is_over(scale_decimal(arguments.value_of("cpus").value_or("0"), 1000), limits.cpus->count);
}

/// podman cannot raise a limit past the hard one that it has, as Docker's daemon can. Both are
/// "NAME=SOFT[:HARD]", where -1 is no limit.
std::string within_reach(const std::string& asked, std::string_view pods) {
  const auto parts = split(asked, '=');
  const std::int64_t most = parse_integer(split(pods, ':').back()).value_or(-1);
  if (parts.size() != 2 || most < 0) return asked;
  Words bounds;
  for (const std::string_view bound : split(parts[1], ':')) {
    const auto number = parse_integer(bound);
    if (!number) return asked;
    bounds.push_back(std::to_string(*number < 0 ? most : std::min(*number, most)));
  }
  return formatted("{}={}", parts[0], join(bounds, ":"));
}

/// Adds the pod's options. The caller's take their place, but for limits above the pod's.
Result<> hold_to_pod(const Client& client, Arguments& arguments) {
  for (const std::string_view name : {"cgroup-parent", "cgroups"}) {
    if (!arguments.value_of(name)) continue;
    return fail(ErrorCode::Unsupported,
                formatted("--{} would take the container out of the workload's limits", name),
                "leave it out");
  }
  Options& options = arguments.options;
  for (const std::string_view subject : {"memory", "cpus"}) {
    if (!exceeds_pod(arguments, subject, client.launch.limits)) continue;
    std::erase_if(options, [&](const Option& option) { return subject_of(option) == subject; });
  }
  Options added;
  for (Option& pods : options_in(client.frontend.pod_options())) {
    const std::string subject = subject_of(pods);
    bool is_replaced = false;
    for (Option& option : options) {
      if (subject.empty() || subject_of(option) != subject) continue;
      is_replaced = true;
      if (option.name == "ulimit" && client.frontend.is_podman()) {
        option.value = within_reach(option.value.value_or(""), pods.value.value_or(""));
      }
    }
    if (!is_replaced) added.push_back(std::move(pods));
  }
  options.insert(options.end(), added.begin(), added.end());
  return {};
}

void share_memory(const Client& client, Arguments& arguments) {
  const std::string ipc = arguments.value_of("ipc").value_or("private");
  if (is_among(ipc, "private shareable")) return;
  // Docker passes over the size of another's /dev/shm, and podman refuses it.
  Options& options = arguments.options;
  std::erase_if(options, [](const Option& option) { return option.name == "shm-size"; });
  // Rootless podman would fail for want of that, and it is /dev/shm that people ask this for.
  if (ipc == "host" && client.frontend.is_podman() && client.launch.uid != 0 &&
      !os::exists("/dev/mqueue")) {
    std::erase_if(options, [](const Option& option) { return option.name == "ipc"; });
    options.push_back({"volume", "/dev/shm:/dev/shm"});
  }
}

/// As Docker does, but as the owner. The client reports any that could not be made.
void make_volumes(const Options& options) {
  for (const Option& option : options) {
    if (option.name != "volume" || !option.value) continue;
    const auto parts = split(*option.value, ':');
    if (parts.size() < 2 || !(parts[0].starts_with('/') || parts[0].starts_with('.'))) continue;
    std::error_code ignored;
    std::filesystem::create_directories(parts[0], ignored);
  }
}

/// `-e NAME` takes the client's value, which for a few names is not the caller's.
void fill_variables(const Client& client, Options& options) {
  const Words clients = client.command({}).environment;
  for (Option& option : options) {
    if (option.name != "env" || !option.value) continue;
    const auto callers = value_in(client.environment, *option.value);
    if (callers && callers != value_in(clients, *option.value)) {
      option.value = formatted("{}={}", *option.value, *callers);
    }
  }
}

/// Without root, `--user $(id -u)` would be a subordinate id, which cannot write the owner's files.
void keep_owners_id(const Client& client, Arguments& arguments) {
  const std::string user = arguments.value_of("user").value_or("");
  if (client.frontend.is_podman() && client.launch.uid != 0 && !arguments.value_of("userns") &&
      !arguments.value_of("uidmap") && parse_integer(split(user, ':')[0]) == client.launch.uid) {
    arguments.options.push_back({"userns", "keep-id"});
  }
}

}  // namespace

Result<int> run_or_create(const Client& client, const Line& line, Arguments arguments) {
  if (arguments.operands.empty()) {
    return fail(ErrorCode::Invalid, line.action() + " needs an image",
                formatted("write docker {} [OPTION...] IMAGE [COMMAND...]", line.action()));
  }
  const std::string visible =
      value_in(client.launch.environment, "CUDA_VISIBLE_DEVICES").value_or("");
  const Gpus gpus = TRY(take_gpus(arguments.options, client.containers().gpus, visible));
  const Words gpu_options = TRY(client.frontend.gpu_options(gpus));
  fill_variables(client, arguments.options);
  keep_owners_id(client, arguments);
  TRY(hold_to_pod(client, arguments));
  share_memory(client, arguments);
  arguments.operands.front() = TRY(have_image(client, arguments));
  std::erase_if(arguments.options, [](const Option& option) {
    return option.name == "pull" && option.value == "always";
  });
  make_volumes(arguments.options);

  Words words = line.verb;
  // By which its processes are found if the runner is lost, on a node without cgroups.
  words.push_back(formatted("--env={}={}", protocol::pod_variable, client.launch.key));
  // The later of two values counts, so the caller may narrow the GPUs and cannot widen them.
  if (!gpus.empty()) {
    for (const std::string& entry : renumbered_gpu_variables(gpus)) {
      words.push_back(Option{"env", entry}.word());
    }
  }
  return client.become(std::move(words) + arguments.option_words() + gpu_options +
                       arguments.operands);
}

Result<int> build(const Client& client, const Line& line) {
  if (!client.frontend.is_podman()) return client.become(line.verb + line.rest);
  Words words{"build"};
  for (const Option& option : options_in(client.frontend.pod_options())) {
    if (option.name == "ulimit") words.push_back(option.word());
    // Here it names the very cgroup, which runc empties and removes after each step.
    if (option.name == "cgroup-parent") {
      words.push_back(formatted("{}/build-{}", option.word(), ::getpid()));
    }
  }
  return client.become(std::move(words) + line.rest);
}

}  // namespace drover::runner::containers::docker_command
