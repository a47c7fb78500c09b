#pragma once

#include <memory>
#include <string>

#include "base/time.h"

struct ssl_ctx_st;

namespace drover::net {

/// A client's side of TLS, as PEM text.
struct ClientTls {
  std::string authorities;       ///< Empty for the system's.
  std::string authorities_name;  ///< Where they came from, for messages.
  bool trusts_anybody = false;
  std::string certificate;  ///< Empty if it has none.
  std::string key;

  bool operator==(const ClientTls&) const = default;
};

/// What TLS connections are made from: a server's certificate, or the authorities that a client
/// trusts. Cheap to copy, and thread-safe.
class TlsContext {
 public:
  /// From PEM text: the certificate and then its chain, and its key. Refuses a certificate that
  /// is not valid `at` that time. An error's field is "certificate" or "key", and its message is
  /// to follow that file's name.
  static Result<TlsContext> for_server(std::string_view certificate, std::string_view key,
                                       TimePoint at);

  /// Trusts the authorities in DROVER_CA_FILE if that is set, else in `ca_file` if that is not
  /// empty, else the system's.
  static Result<TlsContext> for_client(const std::string& ca_file);

  /// DROVER_CA_FILE has no say in it. Errors are as of `for_server`, or of the field "authorities".
  static Result<TlsContext> for_client(const ClientTls& given, TimePoint at);

  /// When its own certificate expires.
  [[nodiscard]] TimePoint expiry() const { return expiry_; }

  /// A client's file of authorities; empty if it trusts the system's.
  [[nodiscard]] const std::string& ca_file() const { return ca_file_; }

  [[nodiscard]] ssl_ctx_st* handle() const { return handle_.get(); }

 private:
  TlsContext() = default;
  static Result<TlsContext> make();
  Result<> present(std::string_view certificate, std::string_view key, TimePoint at);

  std::shared_ptr<ssl_ctx_st> handle_;
  TimePoint expiry_;
  std::string ca_file_;
};

}  // namespace drover::net
