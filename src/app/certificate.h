#pragma once

#include <optional>

#include "model/config.h"
#include "net/server.h"
#include "net/tls_context.h"

namespace drover::app {

/// Reads the files that `tls` names, relative to the configuration file; nothing without `tls`.
Result<std::optional<net::TlsContext>> load_certificate(const Config& config,
                                                        const std::string& config_path);

/// Refuses an address off loopback, unless there is TLS or the configuration allows plain HTTP.
Result<> check_exposure(const net::HostPort& bound, const Config& config);

/// A sentence, if the certificate has expired or soon will.
std::optional<std::string> expiry_warning(const net::TlsContext& tls, TimePoint at);

}  // namespace drover::app
