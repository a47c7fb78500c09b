#pragma once

// The frames between a client and a command that it runs inside a pod. The same frames cross the
// API's WebSocket and the runner's stream, and the channels are numbered as Kubernetes' are.

#include <string>
#include <vector>

#include "base/describe.h"

namespace drover::exec_stream {

inline constexpr char input = 0;  ///< An empty payload is the end of the input.
inline constexpr char output = 1;
inline constexpr char error_output = 2;
inline constexpr char end = 3;     ///< An ExecEnd; the last frame.
inline constexpr char resize = 4;  ///< A TerminalSize.
inline constexpr char start = 5;   ///< An ExecStart; the client's first frame.

// With Service::ports, channels 16 and up carry connections: see protocol/ports.h.

/// The name that a process takes whose descendants are the tasks of a step. A signal for a pod's
/// steps goes to those.
inline constexpr const char* step_process_name = "drover-step";

struct TerminalSize {
  int rows = 24;
  int columns = 80;
};
DROVER_RECORD(TerminalSize, (), rows, columns)

/// What a stream is for. With `ssh`, the input and output are those of an SSH server. Only the
/// server may ask for another than `command`.
BOOST_DEFINE_ENUM_CLASS(Service, command, ports, ssh)

struct ExecStart {
  std::vector<std::string> command;  ///< Empty for the owner's shell.
  bool terminal = false;
  TerminalSize size;
  std::string term;       ///< The client's TERM.
  std::string container;  ///< Empty for the main one, if the pod has any.
  Service service = Service::command;
};
DROVER_RECORD(ExecStart, (), command, terminal, size, term, container, service)

struct ExecEnd {
  int exit_code = 0;    ///< 128 + N for signal N.
  std::string message;  ///< Why the command could not start, if it could not.
};
DROVER_RECORD(ExecEnd, (), exit_code, message)

}  // namespace drover::exec_stream
