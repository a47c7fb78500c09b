#include "formats/manifest/peers.h"

#include <algorithm>
#include <cctype>

namespace drover::formats::manifest {
namespace {

bool is_of_host_name(unsigned char c) {
  return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
}

/// Whether a host's name could begin there, as it could not in a path or a longer word.
bool begins_name(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  if (before.empty() || before.ends_with("://") || before.ends_with(":-")) return true;
  return !is_of_host_name(before.back()) && before.back() != '/';
}

/// The length of the ".NAMESPACE.svc.cluster.local" that `text` begins with, or of a part of it.
std::size_t length_of_domain(std::string_view text) {
  constexpr std::string_view reference = ".$(DROVER_NAMESPACE)";
  std::size_t end = text.starts_with(reference) ? reference.size() : 0;
  while (end < text.size() && is_of_host_name(text[end])) ++end;
  return end;
}

}  // namespace

std::string Peers::rewritten(std::string_view text) const {
  if (first.empty()) return std::string(text);
  const std::string host = subdomain.empty() ? first : first + '.' + subdomain;
  std::string result;
  std::size_t done = 0;
  for (auto at = text.find(host); at != std::string_view::npos;
       at = text.find(host, std::max(at + 1, done))) {
    if (!begins_name(text, at)) continue;
    const std::string_view after = text.substr(at + host.size());
    const std::string_view domain = after.substr(0, length_of_domain(after));
    // With no subdomain, "train-master-0.log" is more likely a file.
    const bool is_domain = domain.starts_with('.') &&
                           (!subdomain.empty() || domain.find(".svc") != std::string_view::npos);
    if (!domain.empty() && !is_domain) continue;
    result.append(text.substr(done, at - done)).append("$(DROVER_MASTER_ADDR)");
    done = at + host.size() + domain.size();
  }
  return result.append(text.substr(done));
}

bool Peers::are_named_in(std::string_view text) const {
  if (!subdomain.empty() && text.find('.' + subdomain) == std::string_view::npos) return false;
  return std::ranges::any_of(stems, [&](const std::string& stem) {
    for (auto at = text.find(stem); at != std::string_view::npos; at = text.find(stem, at + 1)) {
      const std::string_view index = text.substr(at + stem.size(), 1);
      if (begins_name(text, at) && index.find_first_of("0123456789${%") == 0) return true;
    }
    return false;
  });
}

}  // namespace drover::formats::manifest
