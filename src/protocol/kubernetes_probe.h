#pragma once

#include <string_view>

namespace drover::protocol::kubernetes::part {

/// In place of a probe's command: NAME... -- WORD... It expands those variables in the words, and
/// becomes that program. The kubelet would expand only values that stand in the pod itself.
inline constexpr std::string_view probe = "probe";

}  // namespace drover::protocol::kubernetes::part
