#include "net/tls_context.h"

#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <vector>

#include "base/text.h"
#include "net/openssl.h"

namespace drover::net {
namespace {

using Certificate = std::unique_ptr<X509, decltype(OpenSsl::X509_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(OpenSsl::EVP_PKEY_free)>;
using Source = std::unique_ptr<BIO, decltype(OpenSsl::BIO_free)>;

Failure bad(std::string field, std::string message, std::string hint) {
  return fail({.message = std::move(message), .hint = std::move(hint), .field = std::move(field)});
}

Source source_of(const OpenSsl& library, std::string_view text) {
  return {library.BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), library.BIO_free};
}

/// In place of OpenSSL's own, which would ask on the terminal.
int note_passphrase_wanted(char* /*buffer*/, int /*size*/, int /*writing*/, void* wanted) {
  *static_cast<bool*>(wanted) = true;
  return -1;
}

Result<std::vector<Certificate>> read_chain(const OpenSsl& library, std::string_view text) {
  const Source source = source_of(library, text);
  std::vector<Certificate> chain;
  bool encrypted = false;
  while (X509* next =
             library.PEM_read_bio_X509(source.get(), nullptr, note_passphrase_wanted, &encrypted)) {
    chain.emplace_back(next, library.X509_free);
  }
  const bool at_end = ERR_GET_REASON(library.ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  const std::string reason = library.take_reason();
  if (chain.empty() && (at_end || text.empty())) {
    return bad("certificate", "holds no certificate",
               "give a PEM file, with -----BEGIN CERTIFICATE----- in it");
  }
  if (!at_end) return bad("certificate", "is damaged: " + reason, "copy the file again");
  return chain;
}

Result<Key> read_key(const OpenSsl& library, std::string_view text) {
  bool encrypted = false;
  Key key(library.PEM_read_bio_PrivateKey(source_of(library, text).get(), nullptr,
                                          note_passphrase_wanted, &encrypted),
          library.EVP_PKEY_free);
  library.ERR_clear_error();
  if (key) return key;
  if (encrypted) {
    return bad(
        "key", "is encrypted, and a server cannot ask for its passphrase",
        "make a copy without one that only the server can read: openssl pkey -in KEY -out COPY");
  }
  return bad("key", "holds no private key",
             "give a PEM file, with -----BEGIN PRIVATE KEY----- or the like in it");
}

TimePoint time_of(const OpenSsl& library, const ASN1_TIME* time) {
  std::tm parts{};
  library.ASN1_TIME_to_tm(time, &parts);
  return TimePoint(std::chrono::seconds(::timegm(&parts)));
}

void trust_the_system(const OpenSsl& library, SSL_CTX* context) {
  // Reading the whole bundle takes tens of milliseconds. Beside Debian's, each authority also has
  // a file named by its hash, which is read only if it is needed.
  const std::string bundle =
      formatted("{}/ca-certificates.crt", library.X509_get_default_cert_dir());
  const bool has_chosen_file = std::getenv("SSL_CERT_FILE") != nullptr;
  if (!has_chosen_file && std::getenv("SSL_CERT_DIR") == nullptr &&
      ::access(bundle.c_str(), R_OK) == 0) {
    library.SSL_CTX_set_default_verify_dir(context);
    return;
  }
  library.SSL_CTX_set_default_verify_paths(context);
  if (has_chosen_file || !library.is_built_in) return;
  // RHEL's, SUSE's, and that of most others.
  for (const char* path : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                           "/etc/ssl/certs/ca-certificates.crt"}) {
    if (::access(path, R_OK) == 0 && library.SSL_CTX_load_verify_file(context, path) == 1) return;
  }
}

}  // namespace

Result<TlsContext> TlsContext::make() {
  const OpenSsl& library = *TRY(load_openssl());
  library.ERR_clear_error();
  TlsContext context;
  context.handle_.reset(library.SSL_CTX_new(library.TLS_method()), library.SSL_CTX_free);
  SSL_CTX* handle = context.handle();
  if (handle == nullptr)
    return fail(ErrorCode::Internal, "cannot start TLS: " + library.take_reason());
  if (library.SSL_CTX_ctrl(handle, SSL_CTRL_GET_MIN_PROTO_VERSION, 0, nullptr) < TLS1_2_VERSION) {
    library.SSL_CTX_ctrl(handle, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  }
  library.SSL_CTX_ctrl(handle, SSL_CTRL_MODE,
                       SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER,
                       nullptr);
  // HTTP's own framing tells a whole message from one that was cut.
  library.SSL_CTX_set_options(handle, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
                                          SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
  library.SSL_CTX_set_num_tickets(handle, 0);
  return context;
}

Result<TlsContext> TlsContext::for_server(std::string_view certificate, std::string_view key,
                                          TimePoint at) {
  TlsContext context = TRY(make());
  TRY(context.present(certificate, key, at));
  return context;
}

Result<> TlsContext::present(std::string_view certificate, std::string_view key, TimePoint at) {
  const OpenSsl& library = *TRY(load_openssl());
  const std::vector<Certificate> chain = TRY(read_chain(library, certificate));
  const Key private_key = TRY(read_key(library, key));
  X509* own = chain.front().get();
  if (library.X509_check_private_key(own, private_key.get()) != 1) {
    return bad("key", "is not the key of the certificate",
               "give the key that the certificate was made for, and put the server's own "
               "certificate first in its file");
  }
  expiry_ = time_of(library, library.X509_get0_notAfter(own));
  if (expiry_ < at) {
    return bad("certificate", "expired at " + format_time(expiry_), "renew it");
  }
  if (const TimePoint start = time_of(library, library.X509_get0_notBefore(own)); start > at) {
    return bad("certificate", "is not valid until " + format_time(start),
               "check this machine's clock");
  }
  bool is_taken = library.SSL_CTX_use_certificate(handle(), own) == 1 &&
                  library.SSL_CTX_use_PrivateKey(handle(), private_key.get()) == 1;
  for (std::size_t index = 1; is_taken && index < chain.size(); ++index) {
    is_taken = library.SSL_CTX_ctrl(handle(), SSL_CTRL_CHAIN_CERT, 1, chain[index].get()) == 1;
  }
  if (!is_taken) {
    return bad("certificate", "is refused by OpenSSL: " + library.take_reason(),
               "get one with a P-256 key, or an RSA key of 2048 bits or more");
  }
  return {};
}

Result<TlsContext> TlsContext::for_client(const ClientTls& given, TimePoint at) {
  TlsContext context = TRY(make());
  const OpenSsl& library = *TRY(load_openssl());
  library.SSL_CTX_set_verify(context.handle(), SSL_VERIFY_PEER, nullptr);
  if (!given.certificate.empty()) TRY(context.present(given.certificate, given.key, at));
  if (given.trusts_anybody) {
    library.SSL_CTX_set_cert_verify_callback(
        context.handle(), [](X509_STORE_CTX* /*chain*/, void* /*nothing*/) { return 1; }, nullptr);
  } else if (given.authorities.empty()) {
    trust_the_system(library, context.handle());
  } else {
    const auto authorities = read_chain(library, given.authorities);
    if (!authorities) {
      return bad("authorities", authorities.error().message, authorities.error().hint);
    }
    for (const Certificate& authority : *authorities) {
      library.X509_STORE_add_cert(library.SSL_CTX_get_cert_store(context.handle()),
                                  authority.get());
    }
    context.ca_file_ = given.authorities_name;
  }
  return context;
}

Result<TlsContext> TlsContext::for_client(const std::string& ca_file) {
  TlsContext context = TRY(make());
  const OpenSsl& library = *TRY(load_openssl());
  library.SSL_CTX_set_verify(context.handle(), SSL_VERIFY_PEER, nullptr);
  const char* chosen = std::getenv("DROVER_CA_FILE");
  context.ca_file_ = chosen != nullptr && *chosen != 0 ? chosen : ca_file;
  const std::string& path = context.ca_file_;
  if (path.empty()) {
    trust_the_system(library, context.handle());
    return context;
  }
  constexpr auto hint =
      "set DROVER_CA_FILE to a PEM file with the certificate of the server's authority";
  if (::access(path.c_str(), R_OK) != 0) {
    const int error = errno;
    return fail(ErrorCode::Invalid,
                fail_errno("cannot read the authorities in " + path, error).value().message, hint);
  }
  if (library.SSL_CTX_load_verify_file(context.handle(), path.c_str()) != 1) {
    return fail(ErrorCode::Invalid, path + " holds no certificate that can be read", hint);
  }
  return context;
}

}  // namespace drover::net
