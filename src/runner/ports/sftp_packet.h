#pragma once

// SFTP's encoding, as in draft-ietf-secsh-filexfer-02.

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace drover::runner::ports::sftp {

/// The changes that a client asks for.
struct Attributes {
  std::optional<off_t> size;
  std::optional<std::pair<uid_t, gid_t>> owner;
  std::optional<mode_t> mode;
  std::optional<std::array<timespec, 2>> times;
};

/// Past the packet's end it gives zeros and empty texts, and is then `is_broken`.
class PacketReader {
 public:
  explicit PacketReader(std::string_view bytes) : rest_(bytes) {}

  std::uint32_t number() { return static_cast<std::uint32_t>(take_number(4)); }
  off_t offset() { return static_cast<off_t>(take_number(8)); }
  std::string text() { return std::string(take(number())); }
  Attributes attributes();
  [[nodiscard]] bool is_broken() const { return is_broken_; }

 private:
  std::string_view take(std::size_t size);
  std::uint64_t take_number(std::size_t size);

  std::string_view rest_;
  bool is_broken_ = false;
};

struct PacketWriter {
  std::string bytes;

  PacketWriter& number(std::uint64_t value);
  PacketWriter& long_number(std::uint64_t value);
  PacketWriter& text(std::string_view value);
  PacketWriter& attributes(const struct stat& facts);
};

/// A line of `ls -ln`.
std::string long_name(std::string_view name, const struct stat& facts);

}  // namespace drover::runner::ports::sftp
