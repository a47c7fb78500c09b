#include "cli/live_screen.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.h"
#include "cli/console.h"
#include "cli/text_width.h"
#include "os/held_signals.h"
#include "os/terminal.h"

namespace drover::cli {
namespace {

/// Takes the other screen, with no cursor and no wrapping.
class OtherScreen {
 public:
  OtherScreen() { static_cast<void>(print("\x1b[?1049h\x1b[?25l\x1b[?7l")); }
  OtherScreen(const OtherScreen&) = delete;
  OtherScreen& operator=(const OtherScreen&) = delete;
  ~OtherScreen() { static_cast<void>(print("\x1b[?7h\x1b[?25h\x1b[?1049l")); }

 private:
  os::RawMode raw_;
};

struct View {
  std::string text;
  std::string trouble;
  std::int64_t first = 0;

  [[nodiscard]] static std::int64_t room() { return std::max(os::terminal_size().rows - 1, 1); }

  Result<> draw(std::size_t width) {
    std::vector<std::string_view> lines = split(text, '\n');
    if (lines.back().empty()) lines.pop_back();
    const std::int64_t count = std::ssize(lines);
    const std::int64_t rows = room();
    first = std::max<std::int64_t>(0, std::min(first, count - rows));
    std::string screen = "\x1b[H";
    for (std::int64_t i = first; i < first + rows; ++i) {
      screen += formatted("\x1b[K{}\r\n", i < count ? lines[static_cast<std::size_t>(i)] : "");
    }
    std::string foot = "q quits";
    if (count > rows) {
      foot += formatted("; arrows and space scroll ({}-{} of {})", first + 1, first + rows, count);
    }
    if (!trouble.empty()) foot = "q quits; not up to date: " + printable(trouble);
    const Style style = trouble.empty() ? Style::faint : Style::yellow;
    return print(screen + "\x1b[K" + styled(wrap(foot, width)[0], style, Channel::output));
  }

  /// Gives the exit status, if one of the keys ends it.
  std::optional<int> press(std::string_view keys) {
    const std::initializer_list<std::pair<std::string_view, std::int64_t>> moves{
        {"j", 1},      {"\x1b[B", 1},       {"\r", 1},      {"k", -1},           {"\x1b[A", -1},
        {" ", room()}, {"\x1b[6~", room()}, {"b", -room()}, {"\x1b[5~", -room()}};
    for (; !keys.empty(); keys.remove_prefix(1)) {
      if (keys[0] == 'q' || keys[0] == 'Q' || keys[0] == '\x04') return 0;
      if (keys[0] == '\x03') return 128 + SIGINT;
      for (const auto& [key, move] : moves) {
        if (keys.starts_with(key)) first += move;
      }
    }
    return std::nullopt;
  }
};

std::size_t width_now() {
  return terminal_width(Channel::output).value_or(80);
}

}  // namespace

Result<Duration> refresh_interval(Invocation& invocation) {
  if (!invocation.has(refresh_flag.name)) return 2s;
  const std::string given = invocation.value(refresh_flag.name);
  Result<Duration> interval = parse_duration(given);
  if (!interval) return invocation.misuse_of(refresh_flag.name, interval.error());
  if (*interval >= 100ms) return interval;
  return invocation.misuse_of(refresh_flag.name,
                              {.message = "found " + quote(given), .hint = "give 100ms or more"});
}

Result<int> show_live(const Page& page, Duration interval) {
  using Clock = std::chrono::steady_clock;
  View view{TRY(page(width_now()))};
  os::HeldSignals signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};
  const OtherScreen screen;
  std::array watched{pollfd{signals.fd(), POLLIN},
                     pollfd{::isatty(STDIN_FILENO) == 1 ? STDIN_FILENO : -1, POLLIN}};
  for (auto due = Clock::now() + interval;;) {
    TRY(view.draw(width_now()));
    const auto wait =
        std::clamp(std::chrono::ceil<Duration>(due - Clock::now()), 0ms, Duration(1h));
    ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
    while (const auto arrival = signals.take()) {
      if (arrival->number != SIGWINCH) return 128 + arrival->number;
      due = Clock::now();
    }
    if (watched[1].revents != 0) {
      std::array<char, 256> keys{};
      const auto count = ::read(STDIN_FILENO, keys.data(), keys.size());
      if (count <= 0) return 0;
      if (const auto status = view.press({keys.data(), static_cast<std::size_t>(count)})) {
        return *status;
      }
    }
    if (Clock::now() < due) continue;
    Result<std::string> fresh = page(width_now());
    view.trouble = fresh ? "" : fresh.error().message;
    if (fresh) view.text = std::move(*fresh);
    due = Clock::now() + interval;
  }
}

}  // namespace drover::cli
