#pragma once

// The ways in which ssh and the carrier are started. A child gets no descriptor but those named
// here, so that one which stays behind keeps none of a command's pipes open.

#include <string>
#include <vector>

#include "base/fd.h"
#include "base/result.h"

namespace drover::client::ssh {

using Words = std::vector<std::string>;

/// -1 stands for /dev/null.
struct Streams {
  int input = -1;
  int output = -1;
  int errors = -1;
};

/// Starts a program in a session of its own, as no child of this process.
Result<> start_detached(const std::string& program, Words arguments, Streams streams);

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
  bool prompted = false;
};

/// The controlling terminal, if there is one.
Fd open_terminal();

/// Runs `ssh` to its end, in a process group of its own, so that what it leaves running is out of
/// reach of Ctrl-C. It is lent the `terminal` if it asks for it. With `aloud`, its messages go
/// there too, and not to `errors`.
Result<Finished> run_ssh(Words arguments, const Fd& terminal = {}, bool aloud = false);

}  // namespace drover::client::ssh
