#include "model/kubernetes_names.h"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/partitions.h"

namespace drover {
namespace {

constexpr std::size_t longest_label = 63;
constexpr std::size_t longest_subdomain = 253;

/// No plain name has it, so none can be taken for one that was made fit.
constexpr std::string_view digest_mark = "--";
constexpr std::size_t digest_bytes = 8;

bool is_small_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

bool is_word(std::string_view text, std::string_view inner_marks) {
  const auto is_allowed = [&](char c) {
    return is_small_or_digit(c) || inner_marks.find(c) != std::string_view::npos;
  };
  return !text.empty() && is_small_or_digit(text.front()) && is_small_or_digit(text.back()) &&
         std::ranges::all_of(text, is_allowed);
}

std::string digest_of(std::string_view text) {
  std::array<char, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()),
                     reinterpret_cast<const unsigned char*>(text.data()), text.size());
  return to_hex({digest.data(), digest_bytes});
}

}  // namespace

bool is_dns_label(std::string_view name) {
  return name.size() <= longest_label && is_word(name, "-");
}

bool is_dns_subdomain(std::string_view name) {
  const auto is_part = [](std::string_view part) { return is_word(part, "-"); };
  return name.size() <= longest_subdomain && std::ranges::all_of(split(name, '.'), is_part);
}

bool is_label_key(std::string_view key) {
  const auto slash = key.find('/');
  if (slash != std::string_view::npos && !is_dns_subdomain(key.substr(0, slash))) return false;
  const std::string_view name = key.substr(slash + 1);
  return !name.empty() && is_label_value(name);
}

bool is_label_value(std::string_view value) {
  return value.empty() || (value.size() <= longest_label && is_word(to_lower(value), "-_."));
}

std::string namespace_of(const Project& project, const PoolConfig& pool) {
  if (project.namespace_) return *project.namespace_;
  std::string name = pool.namespace_prefix + project.name;
  if (is_dns_label(name) && project.name.find(digest_mark) == std::string::npos) return name;
  name = to_lower(name).substr(0, longest_label - digest_mark.size() - 2 * digest_bytes);
  std::ranges::replace_if(name, [](char c) { return !is_small_or_digit(c); }, '-');
  return formatted("{}{}{}", name, digest_mark, digest_of(project.name));
}

bool has_namespace(const Project& project, std::string_view name, const Config& config) {
  if (project.namespace_) return *project.namespace_ == name;
  return std::ranges::any_of(config.pools, [&](const PoolConfig& pool) {
    return is_of_kubernetes(pool) && namespace_of(project, pool) == name;
  });
}

Result<> check_namespace(const Project& project, const Organization& organization,
                         const Config& config) {
  if (project.namespace_ && !is_dns_label(*project.namespace_)) {
    return fail_field("namespace", quote(*project.namespace_) + " cannot be a namespace's name",
                      "give one of those that `kubectl get namespaces` lists");
  }
  for (const Project& other : organization.projects) {
    const auto& given = project.namespace_ ? project.namespace_ : other.namespace_;
    if (other.name == project.name || !given || !has_namespace(project, *given, config) ||
        !has_namespace(other, *given, config)) {
      continue;
    }
    return fail_field("namespace",
                      *given + " is another project's, whose secrets and volumes are there",
                      "the server's administrator can give either project another with --namespace",
                      ErrorCode::Conflict);
  }
  return {};
}

}  // namespace drover
