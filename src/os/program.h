#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "os/file.h"
#include "os/spawner.h"

namespace drover::os {

/// A program to run to its end, with no shell and no terminal.
struct Program {
  std::vector<std::string> arguments;                             ///< The first is its path.
  std::optional<std::map<std::string, std::string>> environment;  ///< Otherwise this process's.
  std::vector<std::string> directories;  ///< It runs in the first that it can enter, or else in /.
  std::string input;
  Duration patience = 1min;
  std::int64_t most_output = 1 << 20;  ///< In bytes, on both streams together.
  std::string last_words;  ///< If any, it is ended as soon as it writes them on standard error.
};

struct ProgramEnd {
  int exit_code = 0;  ///< As a shell reports it: 127 if it could not be run, 128 + N for signal N.
  bool was_signalled = false;
  std::string output;
  std::string errors;  ///< The first 64 KiB.
};

/// Ends the programs that are run with it, when it is pulled or this process ends. Thread-safe.
class Leash {
 public:
  Leash();

  void pull();
  [[nodiscard]] bool is_pulled() const { return is_pulled_; }

  /// Readable from then on.
  [[nodiscard]] int fd() const { return pipe_.read.get(); }

 private:
  Pipe pipe_;
  std::atomic<bool> is_pulled_ = false;
};

/// Runs it with the rights of `identity`. One that takes too long, writes too much or is pulled
/// back is ended with its whole process group, and that is an error.
Result<ProgramEnd> run_program(const Spawner& spawner, const Identity& identity,
                               const Program& program, const Leash* leash = nullptr);

}  // namespace drover::os
