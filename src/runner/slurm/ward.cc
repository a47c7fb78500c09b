#include "runner/slurm/ward.h"

#include <sys/wait.h>

#include "os/file.h"

namespace drover::runner::slurm {

Result<Ward> Ward::start(const std::function<void()>& body) {
  os::Pipe orders = TRY(os::make_pipe());
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process");
  if (child == 0) {
    ::dup2(orders.read.get(), STDIN_FILENO);
    body();
    ::_exit(1);
  }
  os::set_nonblocking(orders.write.get());
  return Ward(child, std::move(orders.write));
}

std::optional<int> Ward::reap() {
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == pid_) status_ = status;
  }
  return status_;
}

}  // namespace drover::runner::slurm
