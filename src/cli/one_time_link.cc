#include "cli/one_time_link.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "cli/browser.h"
#include "cli/console.h"
#include "client/client.h"

namespace drover::cli {

Result<> present_link(const Invocation& invocation, const std::string& link, std::string_view life,
                      const std::string& name) {
  TRY(print_line(printable(link)));
  note(formatted("The link signs one browser in, within {}.", life));
  if (invocation.is_on("--no-browser") || !has_browser()) return {};
  if (const Result<> opened = open_in_browser(link, name); !opened) warn(opened.error());
  return {};
}

std::size_t path_in(const std::string& link) {
  return std::min(link.find('/', link.find("//") + 2), link.size());
}

void note_if_out_of_reach(const std::string& link) {
  const auto url = client::parse_url(link.substr(0, path_in(link)));
  if (std::getenv("SSH_CONNECTION") == nullptr || !url ||
      !is_among(url->tcp.host, "127.0.0.1 ::1 localhost"))
    return;
  note(formatted("That address is on this machine. From your own, first run `ssh -L {}:{} {}`.",
                 url->tcp.port, url->tcp.text(), client::this_host()));
}

}  // namespace drover::cli
