#include "client/ssh/target.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>

#include "base/text.h"
#include "client/ssh/protocol.h"

namespace drover::client::ssh {
namespace {

/// ssh would take a leading dash for an option, and puts names into a ProxyCommand unquoted.
bool is_name(std::string_view text, std::string_view punctuation) {
  return !text.empty() && !text.starts_with('-') && std::ranges::all_of(text, [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           punctuation.find(c) != std::string_view::npos;
  });
}

}  // namespace

Result<SshTarget> parse_target(std::string_view url) {
  const auto malformed = [&](std::string_view why) {
    return fail(ErrorCode::Invalid, formatted("{} is not a server's URL: {}", quote(url), why),
                "write it as ssh://[USER@]HOST[:PORT][/HOME]");
  };
  std::string_view rest = url.substr(scheme.size());
  while (rest.ends_with('/')) rest.remove_suffix(1);
  std::string_view host = rest.substr(0, rest.find('/'));
  SshTarget target{.home = std::string(rest.substr(host.size()))};
  if (printable(target.home) != target.home) return malformed("the home is not plain text");
  if (target.home.starts_with("/~/")) target.home.erase(0, 1);

  if (const auto at = host.rfind('@'); at != std::string_view::npos) {
    target.user = host.substr(0, at);
    host.remove_prefix(at + 1);
    if (!is_name(target.user, "._-@+")) return malformed("that is no user's name");
  }
  if (const auto colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    const std::int64_t port = parse_integer(host.substr(colon + 1)).value_or(0);
    if (port < 1 || port > UINT16_MAX) return malformed("the port must be from 1 to 65535");
    target.port = std::to_string(port);
    host = host.substr(0, colon);
  }
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  target.host = is_bracketed ? host.substr(1, host.size() - 2) : host;
  if (!is_name(target.host, is_bracketed ? ":.%" : "._-+")) {
    return malformed("that is no host's name");
  }
  if (const char* program = std::getenv("DROVER_REMOTE_PROGRAM")) target.program = program;
  return target;
}

// The account's shell may be csh or fish, so the script is one quoted line for sh, with no
// backslash or exclamation mark. Only a login shell reads the profile that may set PATH.
std::string relay_command(const SshTarget& target) {
  const std::string run = formatted(R"(command -v "$p" >/dev/null && exec "$p" {})", relay_role);
  std::string script;
  if (target.program.empty()) {
    script = formatted(
        R"(for p in drover "$HOME/.local/bin/drover" "$HOME/bin/drover" /usr/local/bin/drover; )"
        R"(do {0}; done; p=$("$SHELL" -lc "echo; command -v drover" </dev/null 2>/dev/null | )"
        R"(grep "/drover$" | tail -n 1); {0})",
        run);
  } else {
    script = formatted(R"(p=$1; case $p in "~/"*) p=$HOME/${{p#??}};; esac; {})", run);
  }
  return formatted("exec /bin/sh -c '{}; echo {}' sh {}", script, no_program_mark,
                   shell_quote(target.program));
}

}  // namespace drover::client::ssh
