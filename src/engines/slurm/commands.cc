#include "engines/slurm/commands.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "engines/slurm/refusals.h"
#include "model/slurm_shims.h"

namespace drover::engines::slurm {
namespace {

namespace fs = std::filesystem;

constexpr std::array needed_commands{"sbatch", "srun", "squeue", "scancel", "scontrol", "sinfo"};
constexpr std::array accounting_commands{"sacct", "sacctmgr"};

constexpr std::string_view usual_places =
    "/usr/bin:/usr/local/bin:/opt/slurm/bin:/opt/slurm/current/bin:/usr/local/slurm/bin:"
    "/cm/shared/apps/slurm/current/bin:/cm/local/apps/slurm/current/bin";

/// What finds the commands' libraries and the cluster. No credential is among them.
constexpr std::array inherited_variables{"PATH",       "LD_LIBRARY_PATH",   "TZ",
                                         "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET"};

/// Room for some 400,000 rows of squeue.
constexpr std::int64_t most_output = std::int64_t{256} << 20;

/// As far as that shows without running it.
bool is_drover(const fs::path& command) {
  std::error_code ignored;
  return fs::equivalent(command, "/proc/self/exe", ignored) ||
         fs::canonical(command, ignored).filename() == "drover";
}

bool is_from_drover(const os::ProgramEnd& end) {
  return end.exit_code == not_slurm_status || end.errors.starts_with(not_slurm_message);
}

/// Why these are not Slurm's commands; empty if they may be.
std::string fault_of(const fs::path& directory) {
  for (const char* name : needed_commands) {
    if (::access((directory / name).c_str(), X_OK) != 0) return formatted("has no {}", name);
    if (is_drover(directory / name)) return formatted("has Drover's own {}", name);
  }
  for (const char* name : accounting_commands) {
    if (is_drover(directory / name)) return formatted("has Drover's own {}", name);
  }
  return {};
}

}  // namespace

Commands::Commands(const os::Spawner& spawner, os::Accounts& accounts)
    : spawner_(spawner), accounts_(accounts), inherited_{{"PATH", "/usr/local/bin:/usr/bin:/bin"}} {
  for (const char* name : inherited_variables) {
    if (const char* value = std::getenv(name)) inherited_[name] = value;
  }
}

void Commands::configure(const SlurmConfig& config) {
  const std::scoped_lock lock(mutex_);
  if (config.command_dir != config_.command_dir) found_.clear();
  config_ = config;
}

Environment Commands::environment_for(const os::Account& account) const {
  Environment environment = inherited_;
  environment.insert({{"HOME", account.home},
                      {"USER", account.name},
                      {"LOGNAME", account.name},
                      {"SHELL", account.shell},
                      {"LC_ALL", "C"},
                      {calls_slurm_variable, "1"}});
  return environment;
}

Result<std::string> Commands::directory() {
  std::unique_lock lock(mutex_);
  if (!found_.empty()) return found_;
  const std::string given = config_.command_dir;
  const std::set<std::string> unmasked = unmasked_;
  lock.unlock();

  const std::string search_path = formatted("{}:{}", inherited_.at("PATH"), usual_places);
  const auto places =
      given.empty() ? split(search_path, ':') : std::vector<std::string_view>{given};
  std::string fault = "is not an absolute path";
  for (const std::string_view each : places) {
    std::string place(each);
    if (!place.starts_with('/')) continue;
    fault = fault_of(place);
    if (!fault.empty()) continue;
    fault = "has commands that lead to Drover's own";
    // The others show what they are when they are used, but srun is used on the nodes.
    if (unmasked.contains(place) || is_from_drover(TRY(run_in(place, {"srun", {"--version"}})))) {
      continue;
    }
    lock.lock();
    if (given == config_.command_dir) found_ = place;
    return place;
  }
  lock.lock();
  unmasked_.clear();  // They may have been mended by the next call.
  return fail(ErrorCode::Unavailable,
              given.empty() ? "Slurm's own commands are neither on PATH nor in the usual places"
                            : formatted("slurm.commandDir: {} {}", quote(given), fault),
              "set slurm.commandDir to the directory that has Slurm's sbatch and squeue");
}

Result<os::ProgramEnd> Commands::run_in(const std::string& directory, const Call& call) {
  Result<os::Account> account = accounts_.of_uid(call.uid.value_or(::geteuid()));
  if (!account) {
    if (account.error().code == ErrorCode::Forbidden) account.error().code = ErrorCode::Invalid;
    return fail(account.error());
  }
  os::Program program{.arguments = {formatted("{}/{}", directory, call.command)},
                      .environment = environment_for(*account),
                      .most_output = most_output,
                      .last_words = call.last_words};
  program.arguments.insert(program.arguments.end(), call.arguments.begin(), call.arguments.end());
  program.environment->insert(call.variables.begin(), call.variables.end());
  if (!call.directory.empty()) program.directories = {call.directory, account->home};
  {
    const std::scoped_lock lock(mutex_);
    program.patience = config_.command_timeout + call.extra_time;
  }
  Result<os::ProgramEnd> end = os::run_program(spawner_, account->identity, program, &leash_);
  if (!end) return fail(ErrorCode::Unavailable, end.error().message);
  return end;
}

Result<os::ProgramEnd> Commands::run(const Call& call) {
  for (;;) {
    const std::string place = TRY(directory());
    os::ProgramEnd end = TRY(run_in(place, call));
    const std::scoped_lock lock(mutex_);
    if (!is_from_drover(end)) {
      if (end.exit_code == 127) found_.clear();  // An upgrade may have moved them.
      return end;
    }
    unmasked_.insert(place);
    found_.clear();
  }
}

Result<std::string> Commands::ask(Call call) {
  // Seconds since 1970 are in no time zone, and an array's tasks are listed in full.
  call.variables.insert({{"SLURM_TIME_FORMAT", "%s"}, {"SLURM_BITSTR_LEN", "0"}});
  os::ProgramEnd end = TRY(run(call));
  // A command may complain of one controller, and then have its answer from the backup.
  const bool has_answer = !end.output.empty() || !tells_of_no_answer(end.errors);
  if (end.exit_code == 0 && has_answer) return std::move(end.output);
  return fail(ErrorCode::Unavailable, refusal_of(call.command, end).message);
}

}  // namespace drover::engines::slurm
