#include "app/certificate.h"

#include <sys/stat.h>

#include <filesystem>

#include "base/encoding.h"
#include "os/file.h"

namespace drover::app {
namespace {

constexpr Duration notice_of_expiry = std::chrono::days(14);
constexpr std::size_t largest_file = 1U << 20U;

Result<std::string> read_pem(std::string_view field, const std::string& given,
                             const std::string& path) {
  if (given.empty()) return fail_field(field, "it is missing", "give the path of a PEM file");
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return fail_field(field, path + " is not a file", "give the path of a PEM file");
  }
  const Result<std::string> text = os::read_file(path, largest_file);
  if (text) return decode_text(*text).text;
  return fail_field(field, text.error().message,
                    "give the path of a PEM file that the server's account may read");
}

Result<net::TlsContext> load(const TlsConfig& tls, const std::filesystem::path& directory) {
  const std::string certificate_path = directory / tls.certificate;
  const std::string key_path = directory / tls.key;
  const std::string certificate =
      TRY(read_pem("tls.certificate", tls.certificate, certificate_path));
  const std::string key = TRY(read_pem("tls.key", tls.key, key_path));
  Result<net::TlsContext> context = net::TlsContext::for_server(certificate, key, now());
  if (context) return context;
  const Error& error = context.error();
  if (error.field.empty()) return fail_field("tls", error.message, error.hint);
  return fail_field(
      "tls." + error.field,
      formatted("{} {}", error.field == "key" ? key_path : certificate_path, error.message),
      error.hint);
}

}  // namespace

Result<std::optional<net::TlsContext>> load_certificate(const Config& config,
                                                        const std::string& config_path) {
  if (!config.tls) return std::nullopt;
  Result<net::TlsContext> context = load(*config.tls, os::parent_of(config_path));
  if (context) return std::optional(std::move(*context));
  context.error().file = config_path;
  return fail(context.error());
}

Result<> check_exposure(const net::HostPort& bound, const Config& config) {
  if (net::is_loopback(bound) || config.tls || config.allow_plain_http) return {};
  return fail_field(
      "listen", bound.host + " is not loopback, so tokens would cross the network unencrypted",
      "turn on TLS with `tls: {certificate: FILE, key: FILE}`, listen on 127.0.0.1 and use ssh "
      "-L, or set allowPlainHttp: true");
}

std::optional<std::string> expiry_warning(const net::TlsContext& tls, TimePoint at) {
  if (tls.expiry() > at + notice_of_expiry) return std::nullopt;
  return formatted("the TLS certificate {} at {}: renew it, then run `drover reload`",
                   tls.expiry() < at ? "expired" : "expires", format_time(tls.expiry()));
}

}  // namespace drover::app
