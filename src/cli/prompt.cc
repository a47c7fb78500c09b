#include "cli/prompt.h"

#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/console.h"

namespace drover::cli {
namespace {

constexpr std::size_t longest_line = 4096;

/// Without what a Windows editor adds, which would become part of a password unseen.
Result<std::string> answer_in(std::string line, std::string_view what) {
  if (line.find('\0') != std::string::npos) {
    return fail(ErrorCode::Invalid,
                formatted("the {} has a NUL byte, as UTF-16 text does", to_lower(what)),
                "give it as UTF-8");
  }
  if (line.ends_with('\r')) line.pop_back();
  return decode_text(line).text;
}

/// A byte at a time, so that nothing is taken from the next answer.
Result<std::string> read_line(std::string_view what) {
  std::string line;
  for (char byte = 0; line.size() <= longest_line; line += byte) {
    const auto count = ::read(STDIN_FILENO, &byte, 1);
    if (count < 0) return fail_errno("cannot read standard input");
    if (count == 0 && line.empty()) {
      return fail(ErrorCode::Invalid, formatted("standard input has no {}", to_lower(what)),
                  "run it on a terminal, or give each answer on a line of its own");
    }
    if (count > 0 && byte != '\n') continue;
    return answer_in(std::move(line), what);
  }
  return fail(ErrorCode::TooLarge, formatted("the {} is too long", to_lower(what)),
              "give it on a line of its own");
}

}  // namespace

bool is_interactive() {
  return ::isatty(STDIN_FILENO) == 1;
}

Result<std::string> prompt(std::string_view what) {
  if (is_interactive()) say(formatted("{}: ", what));
  return read_line(what);
}

Result<std::string> prompt_secret(std::string_view what) {
  termios usual{};
  if (::tcgetattr(STDIN_FILENO, &usual) != 0) return read_line(what);
  // Ctrl-C ends the line instead of the program, so that echo is switched on again first.
  termios hidden = usual;
  hidden.c_lflag &= ~static_cast<tcflag_t>(ECHO | ISIG);
  hidden.c_cc[VEOL] = usual.c_cc[VINTR];
  if (::tcsetattr(STDIN_FILENO, TCSANOW, &hidden) != 0) return fail_errno("cannot hide the input");
  say(formatted("{}: ", what));
  std::string line(longest_line, 0);
  const auto count = ::read(STDIN_FILENO, line.data(), line.size());
  const int error = errno;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  say("\n");
  if (count < 0) return fail_errno("cannot read the terminal", error);
  line.resize(static_cast<std::size_t>(count));
  if (line.ends_with(static_cast<char>(usual.c_cc[VINTR]))) std::raise(SIGINT);
  if (!line.ends_with('\n')) return fail(ErrorCode::Invalid, "no answer was given");
  line.pop_back();
  return line;
}

Result<std::string> prompt_new_password() {
  std::string password = TRY(prompt_secret("New password"));
  if (!is_interactive() || TRY(prompt_secret("Once more")) == password) return password;
  return fail(ErrorCode::Invalid, "the two passwords differ", "try again");
}

}  // namespace drover::cli
