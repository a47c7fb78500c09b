#include "os/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <cstdlib>

#include "os/file.h"

namespace drover::os {

RawMode::RawMode() {
  termios settings{};
  if (::tcgetattr(STDIN_FILENO, &settings) != 0) return;
  saved_ = settings;
  ::cfmakeraw(&settings);
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &settings);
}

RawMode::~RawMode() {
  if (saved_) ::tcsetattr(STDIN_FILENO, TCSADRAIN, &*saved_);
}

exec_stream::TerminalSize terminal_size() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    winsize size{};
    if (::ioctl(stream, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0) {
      return {size.ws_row, size.ws_col};
    }
  }
  return {};
}

void resize_terminal(int fd, const exec_stream::TerminalSize& size) {
  const winsize window{static_cast<unsigned short>(size.rows),
                       static_cast<unsigned short>(size.columns), 0, 0};
  ::ioctl(fd, TIOCSWINSZ, &window);
}

Result<PseudoTerminal> open_pseudo_terminal() {
  Fd outer = TRY(open_file("/dev/ptmx", O_RDWR));
  std::array<char, 64> name{};
  if (::unlockpt(outer.get()) != 0 || ::ptsname_r(outer.get(), name.data(), name.size()) != 0) {
    return fail_errno("cannot make a terminal");
  }
  Fd inner = TRY(open_file(name.data(), O_RDWR));
  return PseudoTerminal{std::move(outer), std::move(inner)};
}

}  // namespace drover::os
