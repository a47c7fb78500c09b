#pragma once

#include "base/time.h"

namespace drover::notices {

/// POSTs `json`. Any status but 2xx is an error, and no error repeats the URL's path or query,
/// which are often its password.
Result<> post_to_webhook(const std::string& url, std::string_view json, Duration patience);

}  // namespace drover::notices
