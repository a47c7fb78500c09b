#pragma once

#include <memory>
#include <optional>

#include "base/exec_stream.h"
#include "base/fd.h"
#include "protocol/messages.h"

namespace drover::runner {

/// The command of an exec session, on the host or in a container. This process must be a subreaper.
class ExecCommand {
 public:
  virtual ~ExecCommand() = default;

  /// What to wait on for its end besides SIGCHLD, or -1.
  [[nodiscard]] virtual int fd() const = 0;
  virtual void hang_up() const = 0;

  /// Once it has ended, and all that it started has been killed. It does not wait.
  virtual std::optional<exec_stream::ExecEnd> end() = 0;

  // The outer ends of its standard streams. A terminal has no `errors`.
  Fd input;
  Fd output;
  Fd errors;
};

/// The name of that container, or of the main one if `name` is empty.
Result<std::string> choose_container(const std::string& name, const protocol::Launch& launch);

/// Starts what the request asks for, where it asks for it.
Result<std::unique_ptr<ExecCommand>> start_exec_command(exec_stream::ExecStart request,
                                                        const protocol::Launch& launch);

}  // namespace drover::runner
