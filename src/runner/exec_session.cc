#include "runner/exec_session.h"

#include <poll.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>

#include "base/exec_stream.h"
#include "base/mapping.h"
#include "os/file.h"
#include "os/signals.h"
#include "runner/child.h"
#include "runner/exec_command.h"
#include "runner/exec_relay.h"
#include "runner/ports/services.h"
#include "runner/quoting.h"

namespace drover::runner {
namespace {

using exec_stream::ExecEnd;
using exec_stream::ExecStart;

Result<ExecStart> await_start(os::Channel& client, os::Signals& signals) {
  for (;;) {
    if (const auto frame = client.next()) {
      if (frame->channel != exec_stream::start) break;
      return from_value<ExecStart>(TRY(parse_json(frame->payload)), UnknownKeys::ignore);
    }
    std::array watched{pollfd{client.fd(), POLLIN, 0}, pollfd{signals.fd(), POLLIN, 0}};
    ::poll(watched.data(), watched.size(), -1);
    if (signals.take() || !client.receive()) break;
  }
  return fail(ErrorCode::Invalid, "the first message must be on channel 5, and give the command");
}

Result<ExecEnd> serve(os::Channel& client, const protocol::Launch& launch) {
  os::Signals signals{SIGCHLD, SIGTERM};
  ExecStart request = TRY(await_start(client, signals));
  if (request.service == exec_stream::Service::ports) {
    return ExecEnd{TRY(ports::serve_ports(client, launch))};
  }
  const std::unique_ptr<ExecCommand> command = TRY(start_exec_command(std::move(request), launch));
  return relay_exec(client, *command, signals, launch);
}

ExecEnd end_for(const Error& error) {
  return {ExecFailure{}.exit_code, one_line(error)};
}

}  // namespace

void serve_exec(os::Channel client, const protocol::Launch& launch, const os::Cgroup& cgroup) {
  ::prctl(PR_SET_NAME, exec_name);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Result<ExecEnd> ending =
      enter_pod(launch, cgroup, {client.fd()}).and_then([&] { return serve(client, launch); });
  kill_descendants();
  os::set_nonblocking(client.fd(), false);
  client.send(exec_stream::end, to_json(ending ? *ending : end_for(ending.error())));
  while (client.unsent() > 0) client.flush();
  ::_exit(0);
}

}  // namespace drover::runner
