#include "oidc/settings.h"

#include <filesystem>

#include "base/text.h"
#include "net/web_url.h"
#include "os/file.h"

namespace drover::oidc {
namespace {

constexpr std::size_t longest_secret = 4096;

Result<std::string> find_file(std::string_view field, const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) return path.string();
  return fail_field(field, printable(path.string()) + " is not a file",
                    "give the path of one that the server's account may read");
}

Result<std::string> read_secret(const std::filesystem::path& path) {
  constexpr auto field = "signIn.oidc.clientSecretFile";
  constexpr auto hint = "put the secret alone in a file that the server's account may read";
  const auto text = os::read_file(TRY(find_file(field, path)), longest_secret);
  if (!text) return fail_field(field, text.error().message, hint);
  std::string secret(trim(*text));
  if (!secret.empty() && printable(secret) == secret) return secret;
  return fail_field(field, printable(path.string()) + " does not hold one line of text", hint);
}

Result<Settings> load(const OidcConfig& config, const std::filesystem::path& directory) {
  if (const Result<> checked = check_provider_url(config.issuer); !checked) {
    return fail_field("signIn.oidc.issuer", checked.error().message, checked.error().hint);
  }
  Settings settings{config};
  if (!config.ca_file.empty()) {
    settings.ca_file = TRY(find_file("signIn.oidc.caFile", directory / config.ca_file));
  }
  if (!config.client_secret_file.empty()) {
    settings.client_secret = TRY(read_secret(directory / config.client_secret_file));
  }
  return settings;
}

}  // namespace

Result<std::optional<Settings>> load_settings(const Config& config,
                                              const std::string& config_path) {
  if (!config.sign_in.oidc) return std::nullopt;
  Result<Settings> settings = load(*config.sign_in.oidc, os::parent_of(config_path));
  if (settings) return std::optional(std::move(*settings));
  settings.error().file = config_path;
  return fail(settings.error());
}

Result<> check_provider_url(std::string_view url) {
  const net::WebUrl parsed = TRY(net::parse_web_url(url));
  if (parsed.is_secure || parsed.is_on_loopback()) return {};
  return fail(ErrorCode::Invalid, "it is plain HTTP to another machine", "use https://");
}

}  // namespace drover::oidc
