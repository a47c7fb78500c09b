#include <sys/prctl.h>

#include <csignal>

#include "runner/containers/containers.h"
#include "runner/containers/image_trial.h"
#include "runner/containers/ranks.h"
#include "runner/kubernetes/parts.h"
#include "runner/ports/services.h"
#include "runner/runner.h"
#include "runner/slurm/batch_step.h"
#include "runner/slurm/tasks.h"

namespace drover::runner {
namespace {

constexpr int wrong_usage = 2;

Result<int> run_under_slurm(const std::vector<std::string>& words) {
  namespace option = protocol::job_option;
  if (words.size() == 3 && words[1] == option::job)
    return slurm::run_batch_step(words[0], words[2]);
  if (words.size() == 3 && words[1] == option::probe) {
    TRY(os::write_all(STDOUT_FILENO, TRY(os::read_file(words[2]))));
    return 0;
  }
  if (words.size() != 5 || (words[1] != option::pod && words[1] != option::exec))
    return wrong_usage;
  const slurm::Job job = TRY(slurm::Job::read(words[2], words[3], words[4]));
  return words[1] == option::pod ? slurm::run_pod_task(job) : slurm::run_exec_task(job);
}

}  // namespace
}  // namespace drover::runner

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory, a runner can only end.
int main(int argc, char** argv) {
  using namespace drover;
  const std::vector<std::string> words(argv, argv + argc);
  for (const auto play : {runner::kubernetes::run_part, runner::containers::run_as_docker,
                          runner::containers::run_inside, runner::containers::run_image_trial,
                          runner::containers::run_for_ranks, runner::ports::run_in_ssh_session}) {
    if (const auto status = play(words)) return *status;
  }
  // Not "drover-...", so that `pkill drover` ends the server and no workload.
  ::prctl(PR_SET_NAME, "pod-runner");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGHUP, SIGINT}) std::signal(number, SIG_IGN);
  if (argc != 2) {
    const Result<int> status = runner::run_under_slurm(words);
    return status ? *status : runner::slurm::complain(status.error());
  }
  runner::Runner(argv[1], Fd(protocol::records_descriptor), Fd(protocol::listener_descriptor))
      .run();
  return 0;
}
