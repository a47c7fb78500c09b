#pragma once

#include <string>

#include "base/result.h"

namespace drover::os {

/// Gives this process and its children a host name of their own, and `hosts_file` as their
/// /etc/hosts. It needs root's rights and a single thread.
Result<> take_host_name(const std::string& name, const std::string& hosts_file);

/// Tries that in a child.
bool can_take_host_name();

}  // namespace drover::os
