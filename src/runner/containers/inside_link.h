#pragma once

// What the runner in a container and the pod's processes on the host say to each other, as parcels
// over sockets in the private directory. Both ends are the same program.

#include <poll.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/describe.h"
#include "base/exec_stream.h"
#include "base/mapping.h"
#include "os/parcel.h"
#include "protocol/messages.h"

namespace drover::runner::containers {

/// The command line is: the runner, this, the private directory and the container's name.
inline constexpr std::string_view inside_option = "--inside";

/// The supervisor listens here. The container ends when its one connection closes.
inline std::string lifeline_path(std::string_view private_dir, std::string_view container) {
  return formatted("{}/lifeline.{}", private_dir, container);
}

/// The container listens here, for a Program on each connection.
inline std::string entrance_path(std::string_view private_dir, std::string_view container) {
  return formatted("{}/entrance.{}", private_dir, container);
}

/// With neither `arguments` nor `text`, the image's shell. Unless it has a terminal, its three
/// standard streams travel with it.
struct Program {
  std::vector<std::string> arguments;
  std::string text;                      ///< For the image's shell.
  std::vector<std::string> environment;  ///< "NAME=value", over what the container has.
  bool terminal = false;
  exec_stream::TerminalSize size;
};
DROVER_RECORD(Program, (), arguments, text, environment, terminal, size)

/// The first message on a lifeline.
struct Plan {
  Program program;
  bool idles = false;
  bool stays_after_failure = false;  ///< Until it is stopped.
  std::string pid_variable;
  std::string work_dir;  ///< It is made if need be. If empty, it is where the container began.
  int umask = 022;
  std::string input_file;  ///< That its standard input is open on, if any.
  std::string spare_home;  ///< If the program has no HOME: for when its image's is of no use.

  /// For the shell, after the program has succeeded. Its standard output is a fourth stream.
  std::string post_process;
};
DROVER_RECORD(Plan, (), program, idles, stays_after_failure, pid_variable, work_dir, umask,
              input_file, spare_home, post_process)

/// Each later message from the host.
struct SignalOrder {
  int number = 0;
  protocol::Recipients to = protocol::Recipients::Command;
  bool is_stop = false;      ///< It is for every process, and CONT follows.
  bool may_be_echo = false;  ///< Of one that every process in the container has had already.
};
DROVER_RECORD(SignalOrder, (), number, to, is_stop, may_be_echo)

/// From the container: that its command has started, with the outer end of any terminal, and then
/// that it has ended.
struct News {
  bool has_ended = false;
  int exit_code = 0;
  int signal = 0;
  std::string failure;           ///< Why it ended without having started.
  bool is_post_process = false;  ///< What has started is that, and the end will be its own.
};
DROVER_RECORD(News, (), has_ended, exit_code, signal, failure, is_post_process)

/// Whether a message, or the end of the link, is there to be received.
inline bool has_message(int link) {
  pollfd watched{link, POLLIN, 0};
  return ::poll(&watched, 1, 0) > 0;
}

/// A peer that has gone shows when its link is read, so that is no error here.
template <class T>
void send_message(int link, const T& message, std::vector<Fd> files = {}) {
  (void)os::send_parcel(link, {to_json(message), std::move(files)});
}

/// Waits for a message; nothing once the peer has gone.
template <class T>
std::optional<T> receive_message(int link, std::vector<Fd>* files = nullptr) {
  Result<os::Parcel> parcel = os::receive_parcel(link);
  if (!parcel) return std::nullopt;
  if (files != nullptr) *files = std::move(parcel->files);
  Result<T> message = from_own_json<T>(parcel->bytes);
  if (!message) return std::nullopt;
  return std::move(*message);
}

}  // namespace drover::runner::containers
