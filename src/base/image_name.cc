#include "base/image_name.h"

#include <algorithm>

#include "base/text.h"

namespace drover {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_name = 255;
constexpr std::size_t longest_tag = 128;

bool is_lower_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

bool is_letter_or_digit(char c) {
  return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z');
}

bool is_made_of(std::string_view text, bool (*is_plain)(char), std::string_view others) {
  return !text.empty() &&
         std::ranges::all_of(text, [&](char c) { return is_plain(c) || others.find(c) != npos; });
}

bool is_path_part(std::string_view part) {
  return is_made_of(part, is_lower_or_digit, "._-") && is_lower_or_digit(part.front()) &&
         is_lower_or_digit(part.back());
}

bool is_tag(std::string_view tag) {
  return is_made_of(tag, is_letter_or_digit, "._-") && tag.size() <= longest_tag && tag[0] != '.' &&
         tag[0] != '-';
}

bool is_digest(std::string_view digest) {
  const std::string_view hex = digest.substr(digest.find(':') + 1);
  return hex.find_first_not_of("0123456789abcdef") == npos &&
         ((digest.starts_with("sha256:") && hex.size() == 64) ||
          (digest.starts_with("sha512:") && hex.size() == 128));
}

}  // namespace

std::string ImageName::text() const {
  return digest.empty() ? formatted("{}/{}:{}", registry, repository, tag)
                        : formatted("{}/{}@{}", registry, repository, digest);
}

bool is_image_file(std::string_view image) {
  if (image.starts_with('/') || image.starts_with("./") || image.starts_with("../")) return true;
  return image.find("://") == npos &&
         (image.ends_with(".sif") || image.ends_with(".simg") || image.ends_with(".sqsh"));
}

Result<ImageName> parse_image_name(std::string_view image) {
  const auto refuse = [&](std::string_view why, std::string hint) {
    return fail(ErrorCode::Invalid, formatted("{} is not an image's name: {}", quote(image), why),
                std::move(hint));
  };
  constexpr auto example = "write it as ubuntu:24.04 or nvcr.io/nvidia/pytorch:24.01-py3";
  constexpr std::string_view scheme = "docker://";
  std::string_view rest = image.substr(image.starts_with(scheme) ? scheme.size() : 0);
  if (rest.find("://") != npos) return refuse("it is a URL", example);

  ImageName name{.registry = std::string(docker_hub)};
  if (const auto at = rest.find('@'); at != npos) {
    name.digest = rest.substr(at + 1);
    rest = rest.substr(0, at);
    if (!is_digest(name.digest)) {
      return refuse("what follows the @ is no digest", "give sha256: and 64 hexadecimal digits");
    }
  }
  const std::string_view first = rest.substr(0, rest.find('/'));
  if (first != rest && (first.find_first_of(".:") != npos || first == "localhost")) {
    if (!is_registry_name(first)) return refuse(quote(first) + " is not a host", example);
    name.registry = canonical_registry(first);
    rest.remove_prefix(first.size() + 1);
  }
  if (const auto colon = rest.find(':'); colon != npos) {
    name.tag = rest.substr(colon + 1);
    rest = rest.substr(0, colon);
    if (!is_tag(name.tag)) return refuse(quote(name.tag) + " cannot be a tag", example);
  }
  if (rest.size() > longest_name || !std::ranges::all_of(split(rest, '/'), is_path_part)) {
    return refuse("a repository has lower-case letters and digits, with . _ - or / between them",
                  example);
  }
  name.repository = rest;
  if (name.registry == docker_hub && rest.find('/') == npos) name.repository.insert(0, "library/");
  if (name.tag.empty() && name.digest.empty()) name.tag = "latest";
  return name;
}

bool is_registry_name(std::string_view text) {
  std::string_view host = text;
  if (const auto colon = text.rfind(':'); colon != npos && !text.ends_with(']')) {
    const std::int64_t port = parse_integer(text.substr(colon + 1)).value_or(0);
    if (port < 1 || port > 65535) return false;
    host = text.substr(0, colon);
  }
  if (host.size() > longest_name) return false;
  if (host.starts_with('[') && host.ends_with(']')) {
    return is_made_of(host.substr(1, host.size() - 2), is_letter_or_digit, ":");
  }
  return std::ranges::all_of(split(host, '.'), [](std::string_view label) {
    return is_made_of(label, is_letter_or_digit, "-") && label.front() != '-' &&
           label.back() != '-';
  });
}

std::string canonical_registry(std::string_view registry) {
  std::string name = to_lower(registry);
  if (is_among(name, "index.docker.io registry-1.docker.io")) name = docker_hub;
  return name;
}

}  // namespace drover
