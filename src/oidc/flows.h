#pragma once

#include <map>

#include "model/oidc_report.h"
#include "oidc/claims.h"

namespace drover::oidc {

/// One sign-in, from its beginning until its session is opened.
struct Flow {
  OidcFlowKind kind = OidcFlowKind::browser;
  std::string source;
  TimePoint expires_at;

  std::string state;  ///< Cleared when a browser comes back, so that only one ever does.
  std::string nonce;
  std::string verifier;
  std::string redirect_uri;
  std::string return_path;
  std::string confirmation;
  int wrong_confirmations = 0;

  std::string device_code;
  Duration interval{};
  TimePoint next_poll;

  bool is_busy = false;  ///< A request is polling the provider for it, or finishing it.
  std::optional<Result<Identity>> outcome;
};

/// The flows under way, by their secrets. They are bounded in number and in time.
class Flows {
 public:
  static constexpr std::size_t most = 1000;

  /// When there is no room, the source that has most loses its oldest, so a flood harms only
  /// itself.
  void add(const std::string& secret, Flow flow, TimePoint moment);

  /// Null if there is none, or it has expired.
  Flow* find(const std::string& secret, TimePoint moment);

  /// The secret of the flow that waits for a browser with that state; else empty.
  [[nodiscard]] std::string awaiting(std::string_view state) const;

  void remove(const std::string& secret) { flows_.erase(secret); }
  void clear() { flows_.clear(); }

 private:
  std::map<std::string, Flow> flows_;
};

}  // namespace drover::oidc
