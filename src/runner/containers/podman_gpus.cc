#include "runner/containers/podman_gpus.h"

#include <algorithm>
#include <set>

#include "base/encoding.h"
#include "base/text.h"
#include "os/file.h"

namespace drover::runner::containers {
namespace {

using Words = std::vector<std::string>;
using Version = std::pair<std::int64_t, std::int64_t>;

constexpr std::string_view gpu_kind = "nvidia.com/gpu";

Version version_of(std::string_view text) {
  const auto parts = split(text, '.');
  return {parse_integer(parts[0]).value_or(0),
          parts.size() > 1 ? parse_integer(parts[1]).value_or(0) : 0};
}

/// By the first podman that reads a later one, the latest version of CDI that those before it read.
bool can_read(Version podman, Version cdi) {
  constexpr std::pair<Version, Version> steps[] = {{{4, 1}, {0, 0}}, {{4, 3}, {0, 4}},
                                                   {{4, 7}, {0, 5}}, {{5, 1}, {0, 6}},
                                                   {{5, 2}, {0, 7}}, {{5, 5}, {0, 8}}};
  return std::ranges::none_of(
      steps, [&](const auto& step) { return podman < step.first && cdi > step.second; });
}

/// What follows each use of a key, in YAML or JSON.
std::set<std::string> values_of(std::string text, std::string_view key) {
  constexpr std::string_view marks = "\"',:{}[]\t\r\n";
  std::ranges::replace_if(text, [&](char c) { return marks.find(c) != std::string::npos; }, ' ');
  std::set<std::string> values;
  std::string_view last;
  for (const std::string_view word : split(text, ' ')) {
    if (word.empty()) continue;
    if (last == key) values.emplace(word);
    last = word;
  }
  return values;
}

Words files_in(const std::string& directory) {
  Words texts;
  for (const std::string& name : os::list_directory(directory).value_or(Words{})) {
    if (!name.ends_with(".json") && !name.ends_with(".yaml")) continue;
    const Result<std::string> bytes = os::read_file(formatted("{}/{}", directory, name));
    if (bytes) texts.push_back(decode_text(*bytes).text);
  }
  return texts;
}

}  // namespace

GpuSupport GpuSupport::of_this_node(std::string podman_version) {
  GpuSupport support{.cdi_files = files_in("/etc/cdi"),
                     .podman_version = std::move(podman_version)};
  std::ranges::move(files_in("/var/run/cdi"), std::back_inserter(support.cdi_files));
  for (const char* path : {"/usr/share/containers/oci/hooks.d", "/etc/containers/oci/hooks.d"}) {
    for (const std::string& hook : files_in(path)) {
      if (hook.find("nvidia-container") != std::string::npos) support.hooks_directory = path;
    }
  }
  return support;
}

Result<Words> podman_gpu_options(const std::vector<protocol::GrantedGpu>& gpus,
                                 const GpuSupport& support) {
  std::set<std::string> devices;
  std::string too_new;
  for (const std::string& file : support.cdi_files) {
    if (!values_of(file, "kind").contains(std::string(gpu_kind))) continue;
    for (const std::string& version : values_of(file, "cdiVersion")) {
      if (can_read(version_of(support.podman_version), version_of(version))) {
        devices.merge(values_of(file, "name"));
      } else {
        too_new = version;
      }
    }
  }
  Words options{"--env=NVIDIA_VISIBLE_DEVICES=void"};
  Words names;
  Words missing;
  names.reserve(gpus.size());
  for (const protocol::GrantedGpu& gpu : gpus) {
    const std::string index = std::to_string(gpu.index);
    names.push_back(gpu.uuid.empty() ? index : gpu.uuid);
    const std::string& name = devices.contains(gpu.uuid) ? gpu.uuid : index;
    if (!devices.contains(name) || (name == index && gpu.uuid.starts_with("MIG-"))) {
      missing.push_back(index);
    }
    options.push_back(formatted("--device={}={}", gpu_kind, name));
  }
  if (missing.empty()) return options;
  if (!support.hooks_directory.empty()) {
    return Words{"--hooks-dir=" + support.hooks_directory,
                 "--env=NVIDIA_VISIBLE_DEVICES=" + join(names, ",")};
  }
  const std::string problem =
      formatted("podman cannot pass GPU {} into a container", join(missing, ", "));
  if (!too_new.empty()) {
    return fail(ErrorCode::Unsupported,
                formatted("{}: podman {} cannot read the node's CDI file, which is of version {}",
                          problem, support.podman_version, printable(too_new)),
                "an administrator can install a newer podman, or write the file with an older "
                "NVIDIA Container Toolkit");
  }
  return fail(ErrorCode::Unsupported, problem + ": no CDI file on the node declares it",
              "an administrator can install the NVIDIA Container Toolkit, and run `nvidia-ctk cdi "
              "generate --output=/etc/cdi/nvidia.yaml`");
}

}  // namespace drover::runner::containers
