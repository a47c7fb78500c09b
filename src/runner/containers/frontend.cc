#include "runner/containers/frontend.h"

#include <sys/resource.h>

#include "base/text.h"
#include "os/file.h"
#include "runner/containers/devices.h"
#include "runner/quoting.h"

namespace drover::runner::containers {
namespace {

using Words = Frontend::Words;

constexpr std::string_view owner_label = "io.drover.owner";
constexpr std::string_view directory_label = "io.drover.directory";

/// --mount takes a line of CSV.
std::string field(std::string_view key, std::string_view value) {
  std::string text = formatted("{}={}", key, value);
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  return csv_field(text);
}

}  // namespace

Result<ToolEnd> Frontend::run(Words words, const TellProgress& on_line) const {
  Invocation call = command(std::move(words));
  return run_tool({.arguments = std::move(call.arguments),
                   .environment = std::move(call.environment),
                   .on_line = on_line});
}

Words label_options(const protocol::Launch& launch) {
  return {formatted("--label={}={}", pod_label, launch.key),
          formatted("--label={}={}", owner_label, launch.uid),
          formatted("--label={}={}", directory_label, launch.setup->private_dir)};
}

Words node_options(const protocol::Launch& launch) {
  rlimit locked{};
  ::getrlimit(RLIMIT_MEMLOCK, &locked);
  // Relabelling the owner's files for SELinux would change them for everything else.
  Words words{"--security-opt=label=disable",
              formatted("--shm-size={}", shared_memory_size(launch).count),
              formatted("--ulimit=memlock={0}:{0}", static_cast<std::int64_t>(locked.rlim_max))};
  for (const std::string& path : infiniband_devices()) words.push_back("--device=" + path);
  return words;
}

Words bind_options(const protocol::Mount& mount) {
  return {formatted("--mount=type=bind,{},{}{}", field("source", mount.source),
                    field("target", mount.target), mount.read_only ? ",readonly" : "")};
}

Words containers_to_remove(const Frontend& frontend, const protocol::Launch& launch) {
  const std::string directory =
      formatted("{} \"{}\"", frontend.is_podman() ? "index .Labels" : ".Label", directory_label);
  const Result<ToolEnd> listing = frontend.run(
      {"ps", "--all", "--no-trunc", formatted("--filter=label={}={}", owner_label, launch.uid),
       "--format={{.ID}} {{" + directory + "}}"});
  Words ids;
  if (!listing) return ids;
  for (const std::string_view line : split(listing->output, '\n')) {
    const auto blank = line.find(' ');
    if (blank == std::string_view::npos) continue;
    const std::string path(line.substr(blank + 1));
    if (!path.starts_with(protocol::private_dir_prefix)) continue;
    // A pod's private directory lasts exactly as long as the pod.
    if (path == launch.setup->private_dir || !os::exists(path)) {
      ids.emplace_back(line.substr(0, blank));
    }
  }
  return ids;
}

std::unique_ptr<Frontend> find_frontend(const protocol::Launch& launch) {
  const std::string& named = launch.setup->containers.runtime;
  std::unique_ptr<Frontend> found = named == "docker" ? nullptr : make_podman(launch);
  if (!found && named != "podman") found = make_docker(launch);
  return found;
}

}  // namespace drover::runner::containers
