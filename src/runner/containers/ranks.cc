#include "runner/containers/ranks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/environment.h"
#include "base/mapping.h"
#include "base/text.h"
#include "os/file.h"
#include "protocol/ranks.h"
#include "runner/child.h"
#include "runner/containers/cluster_runtime.h"
#include "runner/containers/inside_program.h"

namespace drover::runner::containers {

/// A program, and variables to lay over those of the process that becomes it.
struct RankStage {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
};
DROVER_RECORD(RankStage, (), arguments, environment)

struct RankPlan {
  RankStage runtime;  ///< Its environment is whole.
  RankStage program;
};
DROVER_RECORD(RankPlan, (), runtime, program)

namespace {

using Words = std::vector<std::string>;

constexpr std::string_view outside_option = "--mpi-rank";
constexpr std::string_view within_option = "--mpi-rank-inside";
constexpr int cannot_start = 126;

/// Ranks in different user namespaces may not read each other's memory or descriptors.
constexpr std::array<std::array<const char*, 2>, 4> rank_defaults{{
    {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
    {"OMPI_MCA_smsc", "^cma"},
    {"UCX_POSIX_USE_PROC_LINK", "n"},
    {"UCX_TLS", "^cma"},
}};

std::string launcher_path(const std::string& private_dir) {
  return private_dir + "/launcher";
}

Result<std::unique_ptr<ClusterRuntime>> runtime_for(const protocol::Launch& launch,
                                                    const std::string& image) {
  const std::string& named = launch.setup->containers.runtime;
  std::unique_ptr<ClusterRuntime> runtime;
  if (named == "apptainer" || (named.empty() && !image.ends_with(".sqsh"))) {
    runtime = find_apptainer(launch);
  }
  if (!runtime && (named == "pyxis" || named.empty())) runtime = find_pyxis(launch);
  if (runtime) return runtime;
  return fail(ErrorCode::Unsupported,
              "MPI ranks run in an image under Apptainer or Pyxis, and this pool has neither",
              "have Apptainer installed; or ask for one node, and begin the command with the "
              "image's own mpirun");
}

Result<Words> program_of(const protocol::Container& container, Runtime& runtime) {
  if (!container.arguments.empty()) return container.arguments;
  if (container.text.empty()) return runtime.entry_point(container);
  return Words{"/bin/sh", "-c",
               R"([ -x /bin/bash ] && exec /bin/bash -c "$0"; exec /bin/sh -c "$0")",
               container.text};
}

/// Pyxis lets the image's variables win, but for those that it is told of.
std::string keeping_option(const Words& environment) {
  Words names;
  names.reserve(environment.size());
  for (const std::string& entry : environment) {
    std::string name = entry.substr(0, entry.find('='));
    if (name != "PATH" && name.find(',') == std::string::npos) names.push_back(std::move(name));
  }
  return "--container-env=" + join(names, ",");
}

Failure become(RankStage stage, Words environment) {
  overlay(environment, stage.environment);
  ExecFailure failure = exec_program(std::move(stage.arguments), std::move(environment));
  return fail(failure.exit_code == cannot_start ? ErrorCode::Invalid : ErrorCode::NotFound,
              std::move(failure.message));
}

Result<> become_launcher(const std::string& private_dir) {
  RankStage stage =
      TRY(os::read_file(launcher_path(private_dir)).and_then(from_own_json<RankStage>));
  return become(std::move(stage), own_variables());
}

/// The task's variables go in by a descriptor: Apptainer would hand them to a shell.
Result<> become_container(const std::string& runner, const std::string& plan_path) {
  RankPlan plan = TRY(os::read_file(plan_path).and_then(from_own_json<RankPlan>));
  Words variables = own_variables();
  std::erase_if(variables, [](const std::string& entry) { return entry.starts_with("PATH="); });
  overlay(variables, plan.program.environment);
  const Fd letter(::memfd_create("rank", 0));
  if (!letter) return fail_errno("cannot make a file in memory");
  TRY(os::write_all(letter.get(), to_json(RankStage{plan.program.arguments, variables})));

  Words& words = plan.runtime.arguments;
  const auto sockets = value_in(variables, "PMIX_SERVER_TMPDIR");
  if (sockets && !sockets->starts_with("/dev/shm/") && os::exists(*sockets)) {
    words.insert(words.end() - 1, apptainer_mount_option({*sockets, *sockets}));
  }
  words.insert(words.end(), {runner, std::string(within_option), std::to_string(letter.get())});
  return become(std::move(plan.runtime), {});
}

Result<> become_rank(std::string_view descriptor) {
  Fd letter(static_cast<int>(parse_integer(descriptor).value_or(-1)));
  const auto size = static_cast<std::size_t>(TRY(os::size_of(letter.get())));
  RankStage stage = TRY(os::read_at(letter.get(), 0, size).and_then(from_own_json<RankStage>));
  letter.reset();
  for (const auto& [name, value] : rank_defaults) ::setenv(name, value, 0);
  return become(std::move(stage), own_variables());
}

}  // namespace

Result<> prepare_ranks(const protocol::Launch& launch, const TellProgress& tell) {
  const protocol::Container& container = *launch.setup->containers.rank;
  const auto runtime = TRY(runtime_for(launch, container.image));
  TRY(make_home(launch));
  TRY(runtime->fetch(container, tell));
  RankStage program{TRY(program_of(container, *runtime)), container.environment};
  RankEntry entry = TRY(runtime->rank_entry(container));

  const auto slurms_own = value_in(launch.environment, "DROVER_SLURM_COMMANDS");
  RankStage launcher{{slurms_own ? *slurms_own + "/srun" : "srun", "--mpi=pmix"}};
  Words& words = launcher.arguments;
  if (entry.srun_options.empty()) {
    const std::string path = TRY(shared_scratch(launch)) + "/ranks";
    const RankPlan plan{{std::move(entry.prefix.arguments), std::move(entry.prefix.environment)},
                        std::move(program)};
    TRY(os::replace_file(path, to_json(plan), 0600));
    words.insert(words.end(), {"--", launch.setup->runner_path, std::string(outside_option), path});
  } else {
    launcher.environment = std::move(entry.prefix.environment);
    words.insert(words.end(), entry.srun_options.begin(), entry.srun_options.end());
    words.insert(words.end(), {keeping_option(launch.environment), "--"});
    if (!program.environment.empty()) words.emplace_back("/usr/bin/env");
    words.insert(words.end(), program.environment.begin(), program.environment.end());
    words.insert(words.end(), program.arguments.begin(), program.arguments.end());
  }
  return os::replace_file(launcher_path(launch.setup->private_dir), to_json(launcher), 0600);
}

std::optional<int> run_for_ranks(const Words& words) {
  if (words.size() != 3) return std::nullopt;
  Result<> became;
  if (words[1] == protocol::launch_ranks_option) became = become_launcher(words[2]);
  if (words[1] == outside_option) became = become_container(words[0], words[2]);
  if (words[1] == within_option) became = become_rank(words[2]);
  if (became) return std::nullopt;
  (void)os::write_all(STDERR_FILENO, formatted("drover: {}\n", became.error().message));
  return became.error().code == ErrorCode::NotFound ? cannot_start + 1 : cannot_start;
}

}  // namespace drover::runner::containers
