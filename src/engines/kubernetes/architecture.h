#pragma once

#include <string_view>

namespace drover::engines::kubernetes {

/// The runner's, as the label kubernetes.io/arch has it; empty if that is not known.
#if defined(__aarch64__)
inline constexpr std::string_view own_architecture = "arm64";
#elif defined(__x86_64__)
inline constexpr std::string_view own_architecture = "amd64";
#else
inline constexpr std::string_view own_architecture;
#endif

}  // namespace drover::engines::kubernetes
