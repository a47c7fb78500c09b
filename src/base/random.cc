#include "base/random.h"

#include <sys/random.h>

#include <cerrno>
#include <cstdlib>

#include "base/text.h"
#include "base/time.h"

namespace drover {

std::string random_bytes(std::size_t count) {
  std::string bytes(count, 0);
  for (std::size_t filled = 0; filled < count;) {
    const auto got = ::getrandom(bytes.data() + filled, count - filled, 0);
    if (got < 0 && errno != EINTR) std::abort();
    if (got > 0) filled += static_cast<std::size_t>(got);
  }
  return bytes;
}

std::string new_uuid() {
  std::string hex = formatted("{:012x}", now().time_since_epoch().count());
  hex += to_hex(random_bytes(10));
  hex[12] = '7';
  hex[16] = "89ab"[hex[16] & 3];
  for (const std::size_t position : {20, 16, 12, 8}) hex.insert(position, "-");
  return hex;
}

}  // namespace drover
