#pragma once

// How a process of the pod on the host runs a command in one of its containers.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/result.h"
#include "runner/containers/inside_link.h"

namespace drover::runner::containers {

/// A command in a container, with all that it starts, for as long as this lives. It has the
/// container's user, directory and environment, with the program's own over that.
class EnteredCommand {
 public:
  /// `streams` are as for a Program.
  static Result<EnteredCommand> start(const std::string& private_dir, std::string_view container,
                                      const Program& program, std::vector<Fd> streams);

  /// The outer end of its terminal, if it has one.
  Fd take_terminal() { return std::move(terminal_); }

  void hang_up() const;

  /// Readable once it has ended.
  [[nodiscard]] int fd() const { return link_.get(); }

  /// Without waiting. Its message says why it did not start, or that the container ended first.
  [[nodiscard]] std::optional<exec_stream::ExecEnd> end() const;

 private:
  Fd link_;
  Fd terminal_;
};

}  // namespace drover::runner::containers
