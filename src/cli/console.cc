#include "cli/console.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/text.h"

namespace drover::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool shows_colour(Channel channel) {
  static const bool output = variable("NO_COLOR").empty() && is_screen(Channel::output);
  static const bool errors = variable("NO_COLOR").empty() && is_screen(Channel::errors);
  return channel == Channel::output ? output : errors;
}

void report(std::string_view label, Style style, Error error) {
  error.file = printable(error.file);
  error.message = printable(error.message);
  error.hint = printable(error.hint);
  say(formatted("{} {}\n", styled(label, style, Channel::errors), describe(error)));
}

}  // namespace

Result<> write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const auto count = ::write(descriptor, bytes.data(), bytes.size());
    const int error = errno;
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (error == EAGAIN) {
      pollfd watched{descriptor, POLLOUT};
      ::poll(&watched, 1, -1);
    } else if (error != EINTR) {
      if (error == EPIPE) {
        std::signal(SIGPIPE, SIG_DFL);
        std::raise(SIGPIPE);
      }
      return fail_errno(formatted("cannot write {}", name), error);
    }
  }
  return {};
}

Result<> print(std::string_view bytes) {
  return write_all(STDOUT_FILENO, bytes, "the output");
}

Result<> print_line(std::string_view text) {
  return print(text.ends_with('\n') ? std::string(text) : formatted("{}\n", text));
}

Result<int> done(const Result<>& step) {
  return step.map([] { return 0; });
}

void say(std::string_view text) {
  // There is nowhere to report that errors cannot be written.
  static_cast<void>(write_all(STDERR_FILENO, text, "errors"));
}

void note(std::string_view message) {
  say(formatted("{} {}\n", styled("drover:", Style::faint, Channel::errors), printable(message)));
}

void warn(const Error& warning) {
  report("warning:", Style::yellow, warning);
}

void report_error(const Error& error) {
  report("error:", Style::red, error);
}

std::optional<std::size_t> terminal_width(Channel channel) {
  winsize size{};
  if (::ioctl(static_cast<int>(channel), TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (size.ws_col > 0) return size.ws_col;
  const auto columns = parse_integer(variable("COLUMNS"));
  return columns > 0 ? static_cast<std::size_t>(*columns) : 80;
}

bool is_screen(Channel channel) {
  return variable("TERM") != "dumb" && ::isatty(static_cast<int>(channel)) == 1;
}

bool shows_graphics() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string locale = to_lower(variable(name));
    if (locale.empty()) continue;
    return shows_colour(Channel::output) &&
           (locale.find("utf-8") != std::string::npos || locale.find("utf8") != std::string::npos);
  }
  return false;
}

std::string styled(std::string_view text, Style style, Channel channel) {
  constexpr std::array codes{0, 1, 2, 31, 32, 33, 34, 35, 36};
  if (style == Style::plain || !shows_colour(channel)) return std::string(text);
  return formatted("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(style)), text);
}

}  // namespace drover::cli
