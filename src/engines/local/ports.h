#pragma once

#include <set>

#include "base/result.h"

namespace drover::engines::local {

/// A TCP port that nothing listens on and that is not `taken`. It lies below the range from which
/// Linux gives ports to connections, so only a program that asks for that number can get it.
Result<int> find_free_port(const std::set<int>& taken);

}  // namespace drover::engines::local
