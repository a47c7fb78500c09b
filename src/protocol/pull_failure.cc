#include "protocol/pull_failure.h"

#include <algorithm>
#include <cstdint>

#include "base/text.h"

namespace drover::protocol {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_gist = 400;

enum class Fault : std::uint8_t {
  full_disk,
  tls,
  unreachable,
  rationed,
  platform,
  unknown_image,
  denial,
  key,
  other
};

/// The first that fits counts. Docker Hub says both "denied" and "unauthorized" of an image that
/// does not exist, and a token that is refused comes with "denied" at some registries.
constexpr std::pair<Fault, std::string_view> signs[] = {
    {Fault::full_disk, "no space left on device|disk quota exceeded"},
    {Fault::tls, "x509|http response to https client|ssl certificate|tls: "},
    {Fault::unreachable,
     "dial tcp|no such host|connection refused|connection reset|i/o timeout|handshake timeout|"
     "timeout exceeded|deadline exceeded|timed out|network is unreachable|no route to host|"
     "could not resolve|failed to connect|unexpected eof|bad gateway|service unavailable"},
    {Fault::rationed, "toomanyrequests|too many requests"},
    {Fault::platform, "no matching manifest|no image found in|no child with platform"},
    {Fault::key, "invalid username/password|incorrect username or password"},
    {Fault::unknown_image,
     "manifest unknown|manifest_unknown|name unknown|name_unknown|incorrect repository format"},
    {Fault::key, "no basic auth credentials"},
    {Fault::denial,
     "denied:|access denied|resource is denied|forbidden|status code from registry 403|"
     "error code: 403|payment required"},
    {Fault::key, "unauthorized|authentication required|error code: 401"},
    {Fault::unknown_image, "404 not found|404 (not found)|error code: 404|: not found"},
};

void replace_all(std::string& text, std::string_view part, std::string_view with) {
  for (auto at = part.empty() ? npos : text.find(part); at != npos;
       at = text.find(part, at + with.size())) {
    text.replace(at, part.size(), with);
  }
}

Fault fault_in(std::string_view image, std::string_view errors) {
  std::string text = to_lower(errors);
  // The image's own name may have any of the words.
  if (const auto name = parse_image_name(image)) {
    replace_all(text, '/' + name->repository, "/");
    replace_all(text, "manifest " + to_lower(name->tag) + " in ", "");
    if (!name->tag.empty()) replace_all(text, ':' + to_lower(name->tag), "");
  }
  replace_all(text, "permission denied", "");
  for (const auto& [fault, phrases] : signs) {
    const auto is_said = [&](std::string_view phrase) { return text.find(phrase) != npos; };
    if (std::ranges::any_of(split(phrases, '|'), is_said)) return fault;
  }
  return Fault::other;
}

std::string how_to_log_in(const ImageName& name) {
  const bool is_ngc = name.registry == "nvcr.io";
  return formatted("store {} with `drover secret set NAME`, and pass --registry-login {}",
                   is_ngc ? "your NGC key" : "the password",
                   is_ngc ? "'$oauthtoken@nvcr.io=NAME'" : "USER@" + name.registry + "=NAME");
}

}  // namespace

ImageName name_of_pulled(std::string_view image) {
  return parse_image_name(image.substr(image.starts_with("oras://") ? 7 : 0)).value_or(ImageName{});
}

bool is_denial(std::string_view image, std::string_view errors) {
  return fault_in(image, errors) == Fault::denial;
}

bool may_pass(std::string_view image, std::string_view errors) {
  const Fault fault = fault_in(image, errors);
  if (fault == Fault::unreachable) return errors.find("no such host") == npos;
  return fault == Fault::rationed || fault == Fault::other;
}

Failure explain_pull_failure(const FailedPull& pull) {
  const std::string_view image = pull.image;
  const ImageName name = name_of_pulled(image);
  const std::string registry = pull.asked == name.registry
                                   ? pull.asked
                                   : formatted("{} (at its mirror {})", name.registry, pull.asked);
  const Login* login = pull.login;
  std::string said(pull.errors);
  for (const Login& each : pull.logins) replace_all(said, each.password, "***");
  said = gist_of(said);

  const auto because = [&](ErrorCode code, const std::string& why, std::string hint) {
    return fail(code, formatted("cannot pull {}: {}", printable(image), why), std::move(hint));
  };
  switch (fault_in(image, pull.errors)) {
    case Fault::full_disk:
      return because(ErrorCode::NoSpace, formatted("the disk is full ({})", said),
                     "remove images or files that are not needed from that disk");
    case Fault::tls:
      return because(ErrorCode::Unavailable,
                     formatted("there is no trusted TLS connection to {} ({})", registry, said),
                     "an administrator can install its certificate, or list it in "
                     "containers.insecureRegistries");
    case Fault::unreachable:
      return because(ErrorCode::Unavailable, formatted("{} is out of reach ({})", registry, said),
                     "check its name, and the node's network or proxy; an administrator can name "
                     "a mirror in containers.mirrors");
    case Fault::rationed:
      return because(ErrorCode::TooManyRequests, registry + " allows no more pulls for now",
                     login == nullptr ? "wait, or " + how_to_log_in(name) : "try again later");
    case Fault::platform:
      return because(ErrorCode::NotFound, "it is not built for this node's processor",
                     "choose a tag that is");
    case Fault::unknown_image:
      return because(ErrorCode::NotFound, registry + " has no such image or tag",
                     name.tag == "latest" ? "check the name, and give a tag: many have no `latest`"
                                          : "check the name and the tag");
    case Fault::denial:
      if (login == nullptr) {
        return because(ErrorCode::NotFound,
                       registry + " has no such image, or shows it only to those with a key",
                       "check the name; for a private image, " + how_to_log_in(name));
      }
      return because(ErrorCode::NotFound,
                     registry + " has no such image, or does not let this key have it",
                     "check the name, and what the key gives access to");
    case Fault::key:
      if (login == nullptr) {
        return because(ErrorCode::Unauthenticated,
                       registry + " wants a key, and the workload has none for it",
                       how_to_log_in(name));
      }
      return because(
          ErrorCode::Unauthenticated,
          formatted("{} refused the key of {}", registry, printable(login->username)),
          "it is wrong or has expired: store another with `drover secret set`, and resume");
    case Fault::other: break;
  }
  return because(ErrorCode::Unavailable, said, "");
}

std::string gist_of(std::string_view errors) {
  constexpr std::string_view prefixes[] = {
      "docker: ", "Error response from daemon: ", "Error: ", "ERROR: ", "FATAL: ", "[ERROR] "};
  std::string gist = "it gave no reason";
  bool is_marked = false;
  for (std::string_view line : split(errors, '\n')) {
    line = trim(line);
    const std::size_t whole = line.size();
    for (const std::string_view prefix : prefixes) {
      if (line.starts_with(prefix)) line = trim(line.substr(prefix.size()));
    }
    if (line.empty()) continue;
    if (is_marked && line.size() == whole) {
      if (gist.ends_with(':')) gist += formatted(" {}", line);
      continue;
    }
    is_marked = line.size() < whole;
    gist = line;
  }
  // Each cause comes after what it caused.
  if (gist.size() <= longest_gist) return printable(gist);
  return "..." + printable(gist.substr(gist.size() - longest_gist));
}

}  // namespace drover::protocol
