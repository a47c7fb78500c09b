#include <algorithm>
#include <filesystem>

#include "base/image_name.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/containers/apptainer_program.h"
#include "runner/containers/cluster_runtime.h"
#include "runner/containers/image_trial.h"
#include "runner/containers/runscript.h"
#include "runner/quoting.h"

namespace drover::runner::containers {

/// Where a container's changes to its image go, from the best to the worst.
BOOST_DEFINE_ENUM_CLASS(WritableLayer, Directory, Memory, None)

/// How one image runs on this node for this account. That depends on how Apptainer was installed,
/// on the kernel and on the file system, so it is found by trial.
struct ApptainerRecipe {
  std::string path;
  bool needs_user_namespace = false;
  WritableLayer layer = WritableLayer::Directory;
  ImageFacts facts;
  std::string directory;  ///< That the image names, if the container starts there.
};
DROVER_RECORD(ApptainerRecipe, (), path, needs_user_namespace, layer, facts, directory)

namespace {

using Words = std::vector<std::string>;
using protocol::Container;
using protocol::Mount;

bool is_directory(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

bool says(const ToolEnd& end, std::string_view words) {
  return end.errors.find(words) != std::string::npos;
}

Failure damaged(const Container& container, const std::string& path, const ToolEnd& end) {
  return fail(ErrorCode::Invalid,
              formatted("the image {} is damaged, or is none that Apptainer reads: {}",
                        quote(container.image), complaint_in(end.errors)),
              is_image_file(container.image) ? formatted("copy or build {} again", quote(path))
                                             : "pull it again, with imagePull: always");
}

class Apptainer final : public ClusterRuntime {
 public:
  Apptainer(const protocol::Launch& launch, ApptainerProgram program)
      : ClusterRuntime(launch), program_(std::move(program)) {}

  Result<> fetch(const Container& container, const TellProgress& tell) override {
    const ApptainerRecipe recipe = TRY(find_recipe(container, tell));
    if (has_real_gpus() && !recipe.facts.has_gpu_driver) {
      return fail(ErrorCode::Unavailable,
                  "the GPUs cannot be passed in: Apptainer's --nv finds no libcuda.so",
                  "have NVIDIA's driver libraries installed on the node, so that `ldconfig -p` "
                  "lists them and Apptainer's nvliblist.conf names them");
    }
    return os::replace_file(recipe_path(container), to_json(recipe), 0600);
  }

  Result<Words> entry_point(const Container& container) override {
    const ApptainerRecipe recipe = TRY(recipe_of(container));
    Words words = entry_point_in(recipe.facts.runscript, container.entry_arguments);
    if (!words.empty()) return words;
    return fail(ErrorCode::Invalid,
                formatted("the image {} runs nothing by itself", quote(container.image)),
                "give a command");
  }

  Result<Invocation> invocation(const Container& container, Words program) override {
    const ApptainerRecipe recipe = TRY(recipe_of(container));
    Words words = TRY(exec_words(container, recipe, mounts(container),
                                 first_directory(launch(), container).value_or(recipe.directory)));
    words.insert(words.end(), program.begin(), program.end());
    words.insert(words.begin(), "--silent");
    const std::string scratch = TRY(lasting_scratch());
    return program_.command(std::move(words), scratch);
  }

  Result<RankEntry> rank_entry(const Container& container) override {
    return RankEntry{.prefix = TRY(invocation(container, {}))};
  }

 private:
  [[nodiscard]] std::string recipe_path(const Container& container) const {
    return formatted("{}/{}.recipe", launch().setup->private_dir, container.name);
  }

  [[nodiscard]] Result<ApptainerRecipe> recipe_of(const Container& container) const {
    return os::read_file(recipe_path(container)).and_then(from_own_json<ApptainerRecipe>);
  }

  /// For what running containers need.
  [[nodiscard]] Result<std::string> lasting_scratch() const {
    return is_for_ranks() ? shared_scratch(launch()) : node_scratch(launch());
  }

  Result<std::string> own_directory(const Container& container, std::string_view purpose) const {
    const std::string scratch = TRY(lasting_scratch());
    std::string path = formatted("{}/{}.{}", scratch, container.name, purpose);
    TRY(os::make_directory(path, 0700));
    return path;
  }

  /// Up to the program.
  Result<Words> exec_words(const Container& container, const ApptainerRecipe& recipe,
                           std::vector<Mount> binds, const std::string& directory) const {
    // A node's ranks meet in its /tmp.
    Words words{"exec",  "--cleanenv", "--no-mount", is_for_ranks() ? "home,cwd" : "home,cwd,tmp",
                "--pwd", directory};
    if (!is_for_ranks() && std::ranges::count(binds, "/tmp", &Mount::target) == 0) {
      binds.insert(binds.begin(), {TRY(own_directory(container, "tmp")), "/tmp"});
    }
    if (recipe.needs_user_namespace) words.emplace_back("--userns");
    if (has_real_gpus()) words.emplace_back("--nv");
    if (recipe.layer == WritableLayer::Memory) words.emplace_back("--writable-tmpfs");
    if (recipe.layer == WritableLayer::Directory) {
      words.push_back("--overlay=" + TRY(own_directory(container, "layer")));
    }
    for (const Mount& bind : binds) words.push_back(apptainer_mount_option(bind));
    words.push_back(recipe.path);
    return words;
  }

  Result<std::string> locate(const Container& container, const TellProgress& tell) const {
    if (!is_image_file(container.image)) {
      const auto pull = [&](const std::string& to) {
        return program_.pull(container.image, to, tell);
      };
      return cached_image(launch(), container, ".sif", pull, tell);
    }
    std::string path = TRY(find_image_file(launch(), container.image));
    const auto has = [&](const char* name) { return os::exists(formatted("{}/{}", path, name)); };
    if (!is_directory(path) || has(".singularity.d") || has("bin") || has("usr")) return path;
    return fail(ErrorCode::Invalid,
                formatted("the directory {} is no image: it has no /bin or /usr", quote(path)),
                "make one with: apptainer build --sandbox DIRECTORY SOURCE");
  }

  /// As --unsquash does, but once, and not for each trial and rank.
  Result<std::string> unpack(const Container& container, const std::string& path,
                             const TellProgress& tell) const {
    tell(formatted("Unpacking {}, which cannot be mounted here", container.image));
    std::string root = TRY(own_directory(container, "unpacked")) + "/root";
    const ToolEnd end =
        TRY(program_.run({"build", "--force", "--sandbox", "--fix-perms", root, path}));
    if (end.exit_code == 0) return root;
    return fail(ErrorCode::Invalid,
                formatted("the image {} can be neither mounted nor unpacked: {}",
                          quote(container.image), complaint_in(end.errors)),
                "if it is damaged, copy or pull it again; if the disk is full, set "
                "APPTAINER_TMPDIR in the workload's env");
  }

  Result<ToolEnd> try_out(const Container& container, const ApptainerRecipe& recipe) const {
    const std::string& runner = launch().setup->runner_path;
    Words words = TRY(exec_words(container, recipe, {{runner, runner, true}}, "/"));
    words.insert(words.end(), {runner, std::string(trial_option)});
    return program_.run(std::move(words));
  }

  Result<ApptainerRecipe> find_recipe(const Container& container, const TellProgress& tell) const {
    // Ranks cannot share one directory, and nobody would clear theirs from another node.
    const auto best = is_for_ranks() ? WritableLayer::Memory : WritableLayer::Directory;
    ApptainerRecipe recipe{.path = TRY(locate(container, tell)), .layer = best};
    if (container.starts_in_image) recipe.directory = program_.directory_of(recipe.path);
    while (true) {
      tell(formatted("Starting {}", container.image));
      const ToolEnd end = TRY(try_out(container, recipe));
      if (end.exit_code == 0) {
        recipe.facts = TRY(from_own_json<ImageFacts>(split(end.output, '\n').back()));
        return recipe;
      }
      const bool is_file = !is_directory(recipe.path);
      if (says(end, "format not recognized") || says(end, "read the squashfs image")) {
        return damaged(container, recipe.path, end);
      }
      if (!recipe.needs_user_namespace && says(end, "capability set")) {
        recipe.needs_user_namespace = true;  // Root that lacks some, as in a container.
        continue;
      }
      if (is_file && (says(end, "/dev/fuse") || says(end, "fuse: "))) {
        recipe.path = TRY(unpack(container, recipe.path, tell));
        continue;
      }
      if (recipe.layer != WritableLayer::None) {
        const bool was_best = recipe.layer == WritableLayer::Directory;
        recipe.layer = was_best ? WritableLayer::Memory : WritableLayer::None;
        continue;
      }
      if (!is_file ||
          !(says(end, "loop device") || says(end, "kernel reported a bad superblock"))) {
        return fail(ErrorCode::Unavailable,
                    formatted("Apptainer cannot run the image {}: {}", quote(container.image),
                              complaint_in(end.errors)),
                    "try `apptainer exec` on the node as the workload's owner; it needs user "
                    "namespaces, or to be installed setuid");
      }
      recipe.path = TRY(unpack(container, recipe.path, tell));
      recipe.layer = best;
    }
  }

  ApptainerProgram program_;
};

}  // namespace

std::string apptainer_mount_option(const Mount& mount) {
  return formatted("--mount=type=bind,{},{}{}", csv_field("source=" + mount.source),
                   csv_field("destination=" + mount.target), mount.read_only ? ",ro" : "");
}

std::unique_ptr<ClusterRuntime> find_apptainer(const protocol::Launch& launch) {
  auto program = ApptainerProgram::find(launch);
  if (!program) return nullptr;
  return std::make_unique<Apptainer>(launch, std::move(*program));
}

}  // namespace drover::runner::containers
