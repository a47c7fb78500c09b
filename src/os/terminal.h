#pragma once

#include <termios.h>

#include <optional>

#include "base/exec_stream.h"
#include "base/fd.h"
#include "base/result.h"

namespace drover::os {

/// Passes every key on as it is typed, if standard input is a terminal.
class RawMode {
 public:
  RawMode();
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

 private:
  std::optional<termios> saved_;
};

/// Of standard input or else standard output; the usual size if neither is a terminal.
exec_stream::TerminalSize terminal_size();
void resize_terminal(int fd, const exec_stream::TerminalSize& size);

struct PseudoTerminal {
  Fd outer;
  Fd inner;  ///< For the program that runs on it.
};
Result<PseudoTerminal> open_pseudo_terminal();

}  // namespace drover::os
