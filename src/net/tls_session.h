#pragma once

#include <span>

#include "net/tls_context.h"

struct ssl_st;

namespace drover::net {

struct OpenSsl;

/// What a call that does not block has done. Neither bytes nor events mean that it is finished:
/// for a read, that the peer is.
struct Step {
  std::size_t bytes = 0;
  short awaits = 0;  ///< The events of poll() after which to call again.
};

/// TLS over a socket that it does not own. No call blocks or raises SIGPIPE. For one thread at a
/// time. Only an error of the connection itself is Unavailable.
class TlsSession {
 public:
  /// A client's end, which accepts only a certificate for `host`; if that is empty, a server's.
  static Result<std::unique_ptr<TlsSession>> make(int socket, const TlsContext& context,
                                                  const std::string& host);

  TlsSession(const TlsSession&) = delete;
  TlsSession& operator=(const TlsSession&) = delete;
  ~TlsSession();

  Result<Step> shake_hands();

  /// Call it before any poll(), which cannot see what has been decrypted already.
  Result<Step> read(std::span<char> buffer);

  /// Whether a read would give bytes, the end or an error.
  [[nodiscard]] bool is_readable();

  /// After a step that awaits events, the next call must begin with the same bytes.
  Result<Step> write(std::string_view bytes);

  /// Tells the peer that no more will be written, if there is room to.
  void finish_writing();

 private:
  struct Wire;
  TlsSession(const OpenSsl& library, int socket, std::string host, std::string ca_file);

  Result<Step> step_of(int outcome, std::size_t bytes);
  [[nodiscard]] Failure distrust(long verdict) const;

  const OpenSsl& library_;
  const int socket_;
  const std::string host_;
  const std::string ca_file_;
  ssl_st* handle_ = nullptr;
  int socket_error_ = 0;
  bool peer_has_finished_ = false;
  bool may_write_ = false;
};

}  // namespace drover::net
