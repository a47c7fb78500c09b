#include "model/exporter_url.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"

namespace drover {
namespace {

constexpr std::string_view node_mark = "{node}";
constexpr std::string_view address_mark = "{address}";

bool is_made_of(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || signs.find(static_cast<char>(c)) != std::string_view::npos;
  });
}

}  // namespace

std::optional<std::string> exporter_url(std::string_view pattern, const std::string& node,
                                        const std::string& address) {
  std::string host = address.empty() ? node : address;
  if (!is_made_of(node, ".-_") || !is_made_of(host, ".-_:")) return std::nullopt;
  if (host.find(':') != std::string::npos) host = formatted("[{}]", host);
  std::string url;
  while (!pattern.empty()) {
    if (pattern.starts_with(node_mark)) {
      url += node;
      pattern.remove_prefix(node_mark.size());
    } else if (pattern.starts_with(address_mark)) {
      url += host;
      pattern.remove_prefix(address_mark.size());
    } else {
      url += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return url;
}

Result<> check_exporter(const PoolConfig& pool) {
  const std::string& pattern = pool.dcgm_exporter;
  if (pattern.empty()) return {};
  const auto refuse = [](std::string_view why) {
    return fail_field("dcgmExporter", why, "give one such as http://{address}:9400/metrics");
  };
  const std::string url = exporter_url(pattern, "a", "").value_or("");
  if (url.find_first_of("{}") != std::string::npos) {
    return refuse("only {node} and {address} may be in braces");
  }
  const auto parts = split(url, '/');
  if (parts.size() < 4 || (parts[0] != "http:" && parts[0] != "https:") || !parts[1].empty() ||
      !is_made_of(parts[2], ".-_:[]") || !is_made_of(url, ".-_:[]/?&=%~,+")) {
    return refuse("it is not an http or https URL with a path, and with no user name");
  }
  if (pool.engine != EngineKind::local && url == pattern) {
    return refuse("it names one exporter, but each node of a cluster has its own");
  }
  return {};
}

}  // namespace drover
