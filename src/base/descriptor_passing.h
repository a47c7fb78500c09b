#pragma once

#include <sys/types.h>

#include <span>
#include <string_view>
#include <vector>

#include "base/fd.h"

namespace drover {

inline constexpr std::size_t most_passed_descriptors = 32;

/// As send(2). Unless it fails, all the descriptors have gone with the first byte.
ssize_t send_with(int socket, std::string_view bytes, std::span<const Fd> descriptors, int flags);

/// As recv(2), and adds the descriptors that came. It fails with EMFILE if any were lost.
ssize_t receive_with(int socket, std::span<char> buffer, std::vector<Fd>& descriptors, int flags);

}  // namespace drover
