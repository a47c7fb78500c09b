#include "engines/slurm/job_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/random.h"
#include "base/text.h"
#include "engines/pod_setup.h"
#include "engines/slurm/job_exec.h"
#include "engines/slurm/job_plan.h"
#include "engines/slurm/job_samples.h"
#include "engines/slurm/job_traces.h"
#include "model/home.h"
#include "os/file.h"
#include "os/own_directory.h"
#include "protocol/job.h"

namespace drover::engines::slurm {

DROVER_RECORD(JobPlace, (), shared_dir, uid, key)

namespace {

constexpr Duration patience = 30s;
constexpr std::size_t token_bytes = 10;

/// What an errand is about.
struct Chore {
  JobPlace place;
  std::string path;
  std::int64_t number = 0;
};
DROVER_RECORD(Chore, (), place, path, number)

using Work = Result<std::string> (*)(const Chore& chore, std::string_view content);

/// Its request is a line with the Chore, and then any content.
template <Work work>
Result<os::Parcel> errand(const os::Parcel& request) {
  const std::string_view bytes = request.bytes;
  const std::size_t end = bytes.find('\n');
  const Chore chore = TRY(from_own_json<Chore>(bytes.substr(0, end)));
  return os::Parcel{TRY(work(chore, bytes.substr(end + 1)))};
}

template <Work work>
Result<std::string> as_owner(const os::Spawner& spawner, os::Accounts& accounts, const Chore& chore,
                             std::string_view content = {}) {
  const os::Account owner = TRY(accounts.of_uid(chore.place.uid));
  const os::Parcel request{formatted("{}\n{}", to_json(chore), content)};
  return TRY(spawner.run_as(owner.identity, errand<work>, request, patience)).bytes;
}

/// Not empty if the file is there, of the size that is the chore's number.
Result<std::string> find_program(const Chore& chore, std::string_view /*content*/) {
  struct stat status{};
  const bool is_there = ::lstat(chore.path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
                        (status.st_mode & S_IXUSR) != 0 && status.st_size == chore.number;
  return is_there ? chore.path : "";
}

/// On NFS, replacing a program kills those who run it, so one that is whole is left alone.
Result<std::string> write_program(const Chore& chore, std::string_view content) {
  TRY(os::make_directory(os::parent_of(chore.path), 0700));
  const std::string fresh = formatted("{}.{}", chore.path, to_hex(random_bytes(token_bytes)));
  TRY(os::replace_file(fresh, content, 0700));
  Result<std::string> placed = chore.path;
  if (::link(fresh.c_str(), chore.path.c_str()) != 0 && TRY(find_program(chore, {})).empty() &&
      std::rename(fresh.c_str(), chore.path.c_str()) != 0) {
    placed = fail_errno("cannot write " + chore.path);
  }
  ::unlink(fresh.c_str());
  return placed;
}

Result<std::string> make_job(const Chore& chore, std::string_view content) {
  const Home home = Home::in_shared(chore.place.shared_dir, chore.place.uid);
  for (const std::string& path :
       {home.logs(), home.work(), home.attempts(), chore.place.directory()}) {
    TRY(os::make_directory(path, 0700));
  }
  TRY(os::replace_file(chore.place.script(), content, 0700));
  return "";
}

Result<std::string> write_file(const Chore& chore, std::string_view content) {
  TRY(os::replace_file(chore.path, content, 0600));
  return "";
}

Result<std::string> read_job(const Chore& chore, std::string_view /*content*/) {
  return to_json(TRY(look_through(chore.place, static_cast<int>(chore.number))));
}

Result<std::string> read_jobs_samples(const Chore& chore, std::string_view content) {
  auto queries = TRY(from_own_json<std::vector<SampleQuery>>(content));
  return to_json(TRY(look_for_samples(chore.place, std::move(queries))));
}

Result<std::string> remove_job(const Chore& chore, std::string_view /*content*/) {
  const std::string directory = chore.place.directory();
  // Its owner may have put something else in its place.
  if (::unlink(directory.c_str()) != 0) TRY(os::remove_tree(directory));
  return "";
}

}  // namespace

std::string JobPlace::directory() const {
  return Home::in_shared(shared_dir, uid).attempt_of(key);
}

JobFiles::JobFiles(const os::Spawner& spawner, os::Accounts& accounts, const Client& client,
                   std::string_view runner_program)
    : spawner_(spawner), accounts_(accounts), client_(client), runner_program_(runner_program) {}

Result<std::string> JobFiles::install_runner(const std::string& shared_dir,
                                             std::uint32_t uid) const {
  const Home home = Home::in_shared(shared_dir, uid);
  TRY(os::ensure_own_directory(spawner_, TRY(accounts_.of_uid(uid)).identity, home.root()));
  const Chore chore{{shared_dir, uid},
                    formatted("{}/{}", home.commands(), name_of_runner(runner_program_)),
                    std::ssize(runner_program_)};
  if (!TRY(as_owner<find_program>(spawner_, accounts_, chore)).empty()) return chore.path;
  return as_owner<write_program>(spawner_, accounts_, chore, runner_program_);
}

Result<> JobFiles::prepare(const JobPlace& place) const {
  const std::string runner = TRY(install_runner(place.shared_dir, place.uid));
  const std::string script = formatted("#!/bin/sh\nexec {} {} {}\n", shell_quote(runner),
                                       protocol::job_option::job, shell_quote(place.directory()));
  TRY(as_owner<make_job>(spawner_, accounts_, {place}, script));
  return {};
}

Result<> JobFiles::write_plan(const JobPlace& place, const PodRequest& request,
                              const std::string& job_id) const {
  const os::Account owner = TRY(accounts_.of_uid(place.uid));
  const PlanFacts facts{job_id, "drover" + to_hex(random_bytes(token_bytes)),
                        TRY(client_.command_dir()), client_.environment_for(owner),
                        name_of_runner(runner_program_)};
  TRY(as_owner<write_file>(spawner_, accounts_, {place, protocol::plan_path(place.directory())},
                           plan_for(request, place, owner, facts)));
  return {};
}

Result<> JobFiles::mark_released(const JobPlace& place) const {
  TRY(as_owner<write_file>(spawner_, accounts_, {place, released_path(place.directory())}));
  return {};
}

Result<Traces> JobFiles::read(const JobPlace& place, int restart) const {
  const std::string json = TRY(as_owner<read_job>(spawner_, accounts_, {place, "", restart}));
  return traces_in(TRY(from_own_json<Findings>(json)));
}

Result<std::vector<SampleFindings>> JobFiles::read_samples(
    const JobPlace& place, const std::vector<SampleQuery>& queries) const {
  return from_own_json<std::vector<SampleFindings>>(
      TRY(as_owner<read_jobs_samples>(spawner_, accounts_, {place}, to_json(queries))));
}

Result<> JobFiles::remove(const JobPlace& place) const {
  TRY(as_owner<remove_job>(spawner_, accounts_, {place}));
  return {};
}

Result<Fd> JobFiles::exec(const JobPlace& place, const JobRecord& job, std::size_t rank) const {
  if (rank >= job.nodes.size()) {
    return fail(ErrorCode::Conflict, "the pod is not running", "see `drover get`");
  }
  const os::Account owner = TRY(accounts_.of_uid(place.uid));
  ExecStep step{{TRY(client_.command_dir()) + "/srun", "--jobid=" + job.id, "--overlap", "--whole",
                 "--nodes=1", "--ntasks=1", "--nodelist=" + job.nodes[rank], "--cpu-bind=none",
                 "--mpi=none", "--unbuffered", "--quiet", "--export=ALL", "--chdir=/"}};
  if (job.total.gpus > Milli{}) {
    auto gpus = option_for_gpus(TRY(client_.details_of(job.id)), job.nodes[rank]);
    if (gpus) step.arguments.push_back(std::move(*gpus));
  }
  const std::string runner = TRY(install_runner(place.shared_dir, place.uid));
  step.arguments.insert(step.arguments.end(),
                        {runner, std::string(protocol::job_option::exec), place.directory(),
                         std::to_string(job.restarts), join(job.nodes, ",")});
  for (const auto& [name, value] : client_.environment_for(owner)) {
    step.environment.push_back(formatted("{}={}", name, value));
  }
  os::Parcel reply =
      TRY(spawner_.run_as(owner.identity, start_exec_step, {to_json(step)}, patience));
  if (reply.files.empty()) return fail(ErrorCode::Unavailable, "cannot reach the pod", "try again");
  return std::move(reply.files[0]);
}

std::vector<std::string> JobFiles::options_for_signal(int number, SignalTarget to) {
  std::vector<std::string> options{formatted("--signal={}", number)};
  if (to != SignalTarget::steps)
    options.emplace_back(to == SignalTarget::all ? "--full" : "--batch");
  return options;
}

}  // namespace drover::engines::slurm
