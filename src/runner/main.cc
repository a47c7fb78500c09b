#include <sys/prctl.h>

#include <csignal>

#include "runner/runner.h"

// NOLINTNEXTLINE(bugprone-exception-escape): out of memory, a runner can only end.
int main(int argc, char** argv) {
  using namespace drover;
  if (argc != 2) return 2;
  // Not "drover-...", so that `pkill drover` ends the server and no workload.
  ::prctl(PR_SET_NAME, "pod-runner");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGHUP, SIGINT}) std::signal(number, SIG_IGN);
  runner::Runner(argv[1], Fd(protocol::records_descriptor), Fd(protocol::listener_descriptor))
      .run();
  return 0;
}
