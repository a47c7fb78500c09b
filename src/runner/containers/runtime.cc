#include "runner/containers/runtime.h"

#include <algorithm>

#include "base/image_name.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/containers/containers.h"
#include "runner/containers/frontend_runtime.h"

namespace drover::runner::containers {
namespace {

/// Those that can run it, the preferred one first.
std::string_view runtimes_for(std::string_view image, const protocol::Launch& launch) {
  if (image.starts_with("oras://")) return "apptainer";
  if (is_image_file(image)) return image.ends_with(".sqsh") ? "pyxis" : "apptainer";
  // A cluster that has Apptainer or Pyxis means its jobs to use them.
  const bool is_on_slurm = !launch.setup->containers.job_dir.empty();
  return is_on_slurm ? "apptainer pyxis podman docker" : "podman docker apptainer";
}

std::unique_ptr<Runtime> make(std::string_view name, const protocol::Launch& launch) {
  if (name == "podman") return make_runtime(launch, make_podman(launch));
  if (name == "docker") return make_runtime(launch, make_docker(launch));
  return name == "pyxis" ? make_pyxis(launch) : make_apptainer(launch);
}

std::string choice_file(const protocol::Launch& launch) {
  return launch.setup->private_dir + "/runtime";
}

Result<std::vector<std::string>> candidates_for(const protocol::Launch& launch) {
  const protocol::Containers& containers = launch.setup->containers;
  std::vector<std::string> names{containers.runtime};
  if (containers.runtime.empty()) {
    const auto all = split(runtimes_for("", launch), ' ');
    names.assign(all.begin(), all.end());
  }
  for (const protocol::Container& container : containers.list) {
    const std::string_view able = runtimes_for(container.image, launch);
    if (able.find(' ') != std::string_view::npos) continue;
    if (!containers.runtime.empty() && containers.runtime != able) {
      return fail(ErrorCode::Unsupported,
                  formatted("{} needs {}, and the pool's runtime is {}", printable(container.image),
                            able, containers.runtime),
                  "name an image in a registry, or choose another pool");
    }
    names = {std::string(able)};
  }
  return names;
}

Failure none_of(const std::vector<std::string>& names) {
  return fail(ErrorCode::Unsupported,
              names.size() == 1 ? names[0] + " is not installed on the node"
                                : "the node has no container runtime",
              "an administrator can install " + join(names, " or "));
}

/// Docker's client may well be installed for an owner who cannot use its daemon.
Result<> choose_runtime(const protocol::Launch& launch) {
  const std::vector<std::string> names = TRY(candidates_for(launch));
  Failure refusal = none_of(names);
  for (const std::string& name : names) {
    if (!make(name, launch)) continue;
    const Result<> usable = name == "docker" ? make_docker(launch)->prepare() : Result<>();
    if (usable) return os::replace_file(choice_file(launch), name, 0600);
    refusal = fail(usable.error());
  }
  return refusal;
}

}  // namespace

Result<std::unique_ptr<Runtime>> find_runtime(const protocol::Launch& launch) {
  if (!os::exists(choice_file(launch))) TRY(choose_runtime(launch));
  const std::string name = TRY(os::read_file(choice_file(launch)));
  if (std::unique_ptr<Runtime> runtime = make(name, launch)) return runtime;
  return none_of({name});
}

std::vector<protocol::Mount> mounts_of(const protocol::Launch& launch,
                                       const protocol::Container& container) {
  const protocol::Setup& setup = *launch.setup;
  std::vector<protocol::Mount> mounts;
  const auto add = [&](const protocol::Mount& mount) {
    std::erase_if(mounts, [&](const protocol::Mount& old) { return old.target == mount.target; });
    mounts.push_back(mount);
  };
  std::ranges::for_each(setup.containers.mounts, add);
  for (const protocol::Source& source : setup.sources) {
    add({source.path, source.mount_path, source.read_only});
  }
  if (!launch.hosts_file.empty()) add({launch.hosts_file, "/etc/hosts", true});
  std::ranges::for_each(container.mounts, add);
  add({setup.private_dir, setup.private_dir});
  add({setup.runner_path, setup.runner_path, true});
  std::ranges::sort(mounts, {}, &protocol::Mount::target);
  return mounts;
}

std::optional<std::string> first_directory(const protocol::Launch& launch,
                                           const protocol::Container& container) {
  if (container.starts_in_image) return std::nullopt;
  // A runtime may refuse one that is missing. The runner inside makes it, but a rank has none.
  const bool is_rank = launch.setup->containers.rank.has_value();
  return is_rank && !container.start_in.empty() ? container.start_in : launch.work_dir;
}

Result<> make_home(const protocol::Launch& launch) {
  for (const protocol::Mount& mount : launch.setup->containers.mounts) {
    if (mount.source.ends_with(protocol::container_home) && !os::exists(mount.source)) {
      TRY(os::make_directory(mount.source, 0700));
    }
  }
  return {};
}

Result<> fetch_images(const protocol::Launch& launch, const TellProgress& tell) {
  const protocol::Containers& containers = launch.setup->containers;
  TRY(make_home(launch));
  const std::unique_ptr<Runtime> runtime = TRY(find_runtime(launch));
  for (const protocol::Container& container : containers.list) TRY(runtime->fetch(container, tell));
  return {};
}

void remove_containers(const protocol::Launch& launch) {
  if (!os::exists(choice_file(launch))) return;
  if (const auto runtime = find_runtime(launch)) (*runtime)->remove_containers();
}

}  // namespace drover::runner::containers
