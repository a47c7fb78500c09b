#include <fcntl.h>

#include "base/text.h"
#include "os/file.h"
#include "runner/containers/cluster_runtime.h"
#include "runner/containers/devices.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"
#include "runner/quoting.h"

namespace drover::runner::containers {
namespace {

using Words = std::vector<std::string>;
using protocol::Container;

/// Pyxis splits at the first two, and enroot reads the rest as fstab and then as a shell would.
constexpr std::string_view unmountable = ",: \t\n\\$`\"";
constexpr std::string_view progress_label = "[INFO]";

/// enroot gives a password that begins with $ to a shell. Quotes need curl 7.84.
std::string netrc_word(std::string_view text) {
  if (!text.starts_with('$') && text.find_first_of(" \t\r\n\"") == std::string_view::npos) {
    return std::string(text);
  }
  return curl_word(text);
}

/// The registry's host, and those that give out its tokens.
Words machines_of(const std::string& registry) {
  if (registry == docker_hub) return {"registry-1.docker.io", "auth.docker.io"};
  if (registry == "nvcr.io") return {registry, "authn.nvidia.com"};
  return {registry.substr(0, registry.rfind(':'))};
}

std::string enroot_uri(const ImageName& name) {
  const bool is_hub = name.registry == docker_hub;
  return formatted("docker://{}#{}{}", is_hub ? "registry-1.docker.io" : name.registry,
                   name.repository, name.digest.empty() ? ':' + name.tag : '@' + name.digest);
}

class Pyxis final : public ClusterRuntime {
 public:
  Pyxis(const protocol::Launch& launch, std::string srun, std::string enroot)
      : ClusterRuntime(launch), srun_(std::move(srun)), enroot_(std::move(enroot)) {}

  Result<> fetch(const Container& container, const TellProgress& tell) override {
    if (has_real_gpus() && !find_tool(launch(), "nvidia-container-cli")) {
      return fail(ErrorCode::Unavailable,
                  "the GPUs cannot be passed in: enroot needs nvidia-container-cli",
                  "have libnvidia-container-tools installed on the node");
    }
    TRY(mounts_option(container));
    const std::string path = TRY(locate(container, tell));
    return os::replace_file(note_path(container), path, 0600);
  }

  /// enroot makes that script of the image's entry point and command.
  Result<Words> entry_point(const Container& container) override {
    Words words{"/bin/sh", "/etc/rc"};
    words.insert(words.end(), container.entry_arguments.begin(), container.entry_arguments.end());
    return words;
  }

  Result<Invocation> invocation(const Container& container, Words program) override {
    Invocation call{{srun_, "--overlap", "--whole", "--nodes=1", "--ntasks=1",
                     "--nodelist=" + variable("SLURMD_NODENAME"), "--cpu-bind=none", "--mpi=none",
                     "--quiet", "--export=ALL", "--chdir=/"},
                    tool_environment(launch())};
    Words& words = call.arguments;
    if (const std::size_t gpus = granted_gpus(launch()).size(); gpus > 0) {
      words.push_back(formatted("--gpus={}", gpus));
    }
    const Words options = TRY(container_options(container));
    words.insert(words.end(), options.begin(), options.end());
    words.insert(words.end(), program.begin(), program.end());
    for (const char* name : {"SLURM_JOB_ID", "SLURM_CONF", "SLURM_CONF_SERVER"}) {
      if (!variable(name).empty()) set_variable(call.environment, name, variable(name));
    }
    const Words for_hook = hook_variables();
    call.environment.insert(call.environment.end(), for_hook.begin(), for_hook.end());
    return call;
  }

  Result<RankEntry> rank_entry(const Container& container) override {
    return RankEntry{TRY(container_options(container)), {.environment = hook_variables()}};
  }

 private:
  [[nodiscard]] std::string variable(std::string_view name) const {
    return value_in(launch().environment, name).value_or("");
  }

  /// Slurm's cgroups and CUDA_VISIBLE_DEVICES narrow "all" to the job's own.
  [[nodiscard]] Words hook_variables() const {
    if (!has_real_gpus()) return {"NVIDIA_VISIBLE_DEVICES=void"};
    return {"NVIDIA_VISIBLE_DEVICES=all", "NVIDIA_DRIVER_CAPABILITIES=all"};
  }

  [[nodiscard]] std::string note_path(const Container& container) const {
    return formatted("{}/{}.image", launch().setup->private_dir, container.name);
  }

  [[nodiscard]] Result<std::string> mounts_option(const Container& container) const {
    const std::vector<protocol::Mount> all = mounts(container);
    Words entries;
    entries.reserve(all.size());
    for (const protocol::Mount& mount : all) {
      for (const std::string& path : {mount.source, mount.target}) {
        if (path.find_first_of(unmountable) == std::string::npos) continue;
        return fail(ErrorCode::Invalid, formatted("Pyxis cannot mount {}", quote(path)),
                    "use a path with no space, comma, colon, backslash, quote or dollar sign");
      }
      entries.push_back(
          formatted("{}:{}{}", mount.source, mount.target, mount.read_only ? ":ro" : ""));
    }
    return "--container-mounts=" + join(entries, ",");
  }

  [[nodiscard]] Result<Words> container_options(const Container& container) const {
    const std::string image = TRY(os::read_file(note_path(container)));
    Words words{"--container-image=" + image};
    words.push_back(TRY(mounts_option(container)));
    if (const auto directory = first_directory(launch(), container)) {
      words.push_back("--container-workdir=" + *directory);
    }
    words.insert(words.end(), {"--container-writable", "--no-container-mount-home",
                               "--no-container-remap-root", "--no-container-entrypoint"});
    return words;
  }

  Result<std::string> locate(const Container& container, const TellProgress& tell) const {
    if (!is_image_file(container.image)) {
      const auto pull = [&](const std::string& to) { return import(container.image, to, tell); };
      return cached_image(launch(), container, ".sqsh", pull, tell);
    }
    std::string path = TRY(find_image_file(launch(), container.image));
    const Fd file = TRY(os::open_file(path, O_RDONLY));
    if (os::read_at(file.get(), 0, 4).value_or("") == "hsqs") return path;
    return fail(ErrorCode::Invalid,
                formatted("the image {} is damaged, or is no squashfs file", quote(path)),
                "make one with: enroot import --output FILE.sqsh docker://IMAGE");
  }

  /// Pyxis could import it too, but would do so again for every step.
  Result<> import(const std::string& image, const std::string& path,
                  const TellProgress& tell) const {
    const ImageName name = TRY(name_to_pull(containers(), image));
    ToolCall call{{enroot_, "import", "--output", path, enroot_uri(name)},
                  tool_environment(launch())};
    set_variable(call.environment, "TMPDIR", TRY(node_scratch(launch())));
    if (is_insecure(containers(), name.registry)) {
      set_variable(call.environment, "ENROOT_ALLOW_HTTP", "y");
    }
    if (const protocol::Login* login = login_for(containers(), name.registry)) {
      const std::string settings = TRY(write_login(name.registry, *login));
      set_variable(call.environment, "ENROOT_CONFIG_PATH", settings);
    }
    call.on_line = [&](std::string_view line) {
      if (!line.starts_with(progress_label)) return;
      tell(formatted("Pulling {}: {}", image, trim(line.substr(progress_label.size()))));
    };
    tell(formatted("Pulling {}", image));
    const ToolEnd end = TRY(run_tool(std::move(call)));
    TRY(os::remove_tree(launch().setup->private_dir + "/enroot"));
    if (end.exit_code != 0) return explain_pull_failure(containers(), image, end.errors);
    return {};
  }

  /// Gives the directory of the file.
  Result<std::string> write_login(const std::string& registry, const protocol::Login& login) const {
    if (login.username.find_first_of(" \t\r\n") != std::string::npos) {
      return fail(ErrorCode::Invalid,
                  formatted("enroot cannot log in as {}", quote(login.username)),
                  "use a name with no space in it");
    }
    std::string lines;
    for (const std::string& machine : machines_of(registry)) {
      lines += formatted("machine {} login {} password {}\n", machine, login.username,
                         netrc_word(login.password));
    }
    std::string directory = launch().setup->private_dir + "/enroot";
    TRY(os::make_directory(directory, 0700));
    TRY(os::replace_file(directory + "/.credentials", lines, 0600));
    return directory;
  }

  std::string srun_;
  std::string enroot_;
};

}  // namespace

std::unique_ptr<ClusterRuntime> find_pyxis(const protocol::Launch& launch) {
  if (launch.setup->containers.job_dir.empty()) return nullptr;
  const auto commands = value_in(launch.environment, "DROVER_SLURM_COMMANDS");
  auto enroot = find_tool(launch, "enroot");
  if (!commands || !enroot) return nullptr;
  // A plug-in's options are there only if this cluster loads it.
  ToolCall call{{*commands + "/srun", "--help"}, tool_environment(launch)};
  for (const char* name : {"SLURM_CONF", "SLURM_CONF_SERVER"}) {
    if (const auto value = value_in(launch.environment, name)) {
      set_variable(call.environment, name, *value);
    }
  }
  const auto help = run_tool(std::move(call));
  if (!help || help->output.find("--container-image") == std::string::npos) return nullptr;
  return std::make_unique<Pyxis>(launch, *commands + "/srun", std::move(*enroot));
}

}  // namespace drover::runner::containers
