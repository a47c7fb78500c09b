#include "gateway/host_name.h"

#include <algorithm>

#include "base/text.h"

namespace drover::gateway {
namespace {

constexpr std::size_t tag_length = 12;

}  // namespace

std::string label_of(const WorkloadHeader& workload, std::string_view connection) {
  const std::string_view uuid = workload.uuid;
  return formatted("{}-{}-{}", connection, workload.id,
                   uuid.substr(uuid.size() - std::min(uuid.size(), tag_length)));
}

std::optional<NamedApplication> application_in(std::string_view host, std::string_view domain) {
  std::string name = to_lower(host.substr(0, host.find(':')));
  if (name.ends_with('.')) name.pop_back();
  const auto dot = name.find('.');
  if (dot == std::string::npos) return std::nullopt;
  const std::string_view parent = std::string_view(name).substr(dot + 1);
  if (parent.empty() || (parent != domain && parent != tunnel_domain)) return std::nullopt;
  name.resize(dot);

  const auto parts = split(name, '-');
  if (parts.size() < 3 || parts.back().size() != tag_length) return std::nullopt;
  const std::string_view digits = parts[parts.size() - 2];
  const auto id = parse_integer(digits);
  if (!id) return std::nullopt;
  return NamedApplication{{*id, name.substr(0, name.size() - tag_length - digits.size() - 2)},
                          name};
}

}  // namespace drover::gateway
