#pragma once

#include "model/config.h"

namespace drover::oidc {

/// The configuration, with its files found and its secret read.
struct Settings : OidcConfig {
  std::string client_secret;
};

/// Nothing if there is no company sign-in. Relative paths start from the configuration's directory.
Result<std::optional<Settings>> load_settings(const Config& config, const std::string& config_path);

/// Refuses a provider's URL that is neither https nor on loopback.
Result<> check_provider_url(std::string_view url);

}  // namespace drover::oidc
