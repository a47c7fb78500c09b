#include "net/tls_session.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/text.h"
#include "net/openssl.h"

namespace drover::net {

/// How OpenSSL reaches the socket. Its own way would block, and raise SIGPIPE.
struct TlsSession::Wire {
  static TlsSession& session_of(BIO* wire) {
    return *static_cast<TlsSession*>((*load_openssl())->BIO_get_data(wire));
  }

  static int report(BIO* wire, TlsSession& session, ssize_t count, int direction) {
    const int error = count < 0 ? errno : 0;
    session.library_.BIO_clear_flags(wire, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (error == EAGAIN || error == EINTR) {
      session.library_.BIO_set_flags(wire, direction | BIO_FLAGS_SHOULD_RETRY);
    } else if (error != 0) {
      session.socket_error_ = error;
    }
    return static_cast<int>(count);
  }

  static int read(BIO* wire, char* bytes, int size) {
    TlsSession& session = session_of(wire);
    const auto count = ::recv(session.socket_, bytes, size, MSG_DONTWAIT);
    if (count == 0) session.peer_has_finished_ = true;
    return report(wire, session, count, BIO_FLAGS_READ);
  }

  static int write(BIO* wire, const char* bytes, int size) {
    TlsSession& session = session_of(wire);
    return report(wire, session, ::send(session.socket_, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL),
                  BIO_FLAGS_WRITE);
  }

  static long control(BIO* wire, int command, long /*number*/, void* /*pointer*/) {
    const bool yes = command == BIO_CTRL_FLUSH ||
                     (command == BIO_CTRL_EOF && session_of(wire).peer_has_finished_);
    return yes ? 1 : 0;
  }

  static const BIO_METHOD* method(const OpenSsl& library) {
    static const BIO_METHOD* const shared = [&] {
      BIO_METHOD* made = library.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "drover");
      library.BIO_meth_set_read(made, read);
      library.BIO_meth_set_write(made, write);
      library.BIO_meth_set_ctrl(made, control);
      return made;
    }();
    return shared;
  }
};

TlsSession::TlsSession(const OpenSsl& library, int socket, std::string host, std::string ca_file)
    : library_(library), socket_(socket), host_(std::move(host)), ca_file_(std::move(ca_file)) {}

TlsSession::~TlsSession() {
  finish_writing();
  library_.SSL_free(handle_);
}

Result<std::unique_ptr<TlsSession>> TlsSession::make(int socket, const TlsContext& context,
                                                     const std::string& host) {
  const OpenSsl& library = *TRY(load_openssl());
  const auto failure = [&] {
    return fail(ErrorCode::Internal, "cannot start TLS: " + library.take_reason());
  };
  std::unique_ptr<TlsSession> session(new TlsSession(library, socket, host, context.ca_file()));
  SSL* handle = session->handle_ = library.SSL_new(context.handle());
  BIO* wire = handle == nullptr ? nullptr : library.BIO_new(Wire::method(library));
  if (wire == nullptr) return failure();
  library.BIO_set_data(wire, session.get());
  library.SSL_set_bio(handle, wire, wire);
  if (host.empty()) {
    library.SSL_set_accept_state(handle);
    return session;
  }

  library.SSL_set_connect_state(handle);
  X509_VERIFY_PARAM* demands = library.SSL_get0_param(handle);
  // Whatever the user's own file holds is trusted, be it the server's certificate alone.
  if (!context.ca_file().empty()) {
    library.X509_VERIFY_PARAM_set_flags(demands, X509_V_FLAG_PARTIAL_CHAIN);
  }
  if (library.X509_VERIFY_PARAM_set1_ip_asc(demands, host.c_str()) == 1) return session;
  std::string name = host;
  if (name.size() > 1 && name.ends_with('.')) name.pop_back();
  // OpenSSL would take a leading dot to mean any subdomain.
  if (name.starts_with('.') ||
      library.X509_VERIFY_PARAM_set1_host(demands, name.c_str(), name.size()) != 1 ||
      library.SSL_ctrl(handle, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                       name.data()) != 1) {
    return fail(ErrorCode::Invalid, quote(host) + " is not a host's name", "correct the URL");
  }
  return session;
}

Failure TlsSession::distrust(long verdict) const {
  const std::string subject = "the certificate of " + host_;
  const std::string reason = library_.X509_verify_cert_error_string(verdict);
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fail(ErrorCode::Invalid, formatted("the server's certificate is not for {}", host_),
                  "use a name that the certificate lists, or have this one added to its "
                  "subjectAltName");
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return fail(ErrorCode::Invalid, subject + ", or one in its chain, has expired",
                  "have it renewed, unless this machine's clock is wrong");
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return fail(ErrorCode::Invalid, subject + " is not valid yet", "check this machine's clock");
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return fail(
          ErrorCode::Invalid,
          formatted("{} is not from an authority {} ({})", subject,
                    ca_file_.empty() ? "that this machine trusts" : "in " + ca_file_, reason),
          "get its authority's certificate from the server's administrator, and set "
          "DROVER_CA_FILE to that file");
    default:
      return fail(ErrorCode::Invalid, formatted("{} is refused: {}", subject, reason),
                  "tell the server's administrator");
  }
}

Result<Step> TlsSession::step_of(int outcome, std::size_t bytes) {
  if (outcome == 1) return Step{.bytes = bytes};
  const int kind = library_.SSL_get_error(handle_, outcome);
  if (kind == SSL_ERROR_WANT_READ) return Step{.awaits = POLLIN};
  if (kind == SSL_ERROR_WANT_WRITE) return Step{.awaits = POLLOUT};
  if (socket_error_ == 0 && kind == SSL_ERROR_ZERO_RETURN) return Step{};
  may_write_ = false;
  const std::string cause =
      socket_error_ != 0 ? fail_errno("the connection was lost", socket_error_).value().message
                         : "TLS failed: " + library_.take_reason();
  return fail(ErrorCode::Unavailable, cause);
}

Result<Step> TlsSession::shake_hands() {
  library_.ERR_clear_error();
  const int outcome = library_.SSL_do_handshake(handle_);
  may_write_ = outcome == 1;
  if (may_write_) return Step{};
  const int reason = ERR_GET_REASON(library_.ERR_peek_last_error());
  Result<Step> step = step_of(outcome, 0);
  if (step && step->awaits != 0) return step;
  if (const long verdict = library_.SSL_get_verify_result(handle_); verdict != X509_V_OK) {
    return distrust(verdict);
  }
  if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_PACKET_LENGTH_TOO_LONG) {
    return fail(ErrorCode::Invalid, host_ + " does not speak TLS on that port",
                "check the port, or use http:// if the server has no `tls`");
  }
  if (step || peer_has_finished_ || socket_error_ != 0) {
    return fail(ErrorCode::Unavailable, "the connection was cut during the TLS handshake");
  }
  return fail(ErrorCode::Invalid, step.error().message, "both ends need TLS 1.2 or later");
}

Result<Step> TlsSession::read(std::span<char> buffer) {
  library_.ERR_clear_error();
  std::size_t count = 0;
  const int outcome = library_.SSL_read_ex(handle_, buffer.data(), buffer.size(), &count);
  return step_of(outcome, count);
}

bool TlsSession::is_readable() {
  library_.ERR_clear_error();
  char byte = 0;
  std::size_t count = 0;
  const Result<Step> step = step_of(library_.SSL_peek_ex(handle_, &byte, 1, &count), 0);
  return !step || step->awaits == 0;
}

Result<Step> TlsSession::write(std::string_view bytes) {
  library_.ERR_clear_error();
  std::size_t count = 0;
  const int outcome = library_.SSL_write_ex(handle_, bytes.data(), bytes.size(), &count);
  Result<Step> step = step_of(outcome, count);
  if (step && outcome != 1 && step->awaits == 0) {
    return fail(ErrorCode::Unavailable, "the connection was closed");
  }
  return step;
}

void TlsSession::finish_writing() {
  if (std::exchange(may_write_, false)) library_.SSL_shutdown(handle_);
}

}  // namespace drover::net
