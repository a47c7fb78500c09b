#include "runner/ports/sftp_packet.h"

#include <ctime>

#include "base/format.h"

namespace drover::runner::ports::sftp {
namespace {

constexpr std::uint32_t has_size = 1;
constexpr std::uint32_t has_owner = 2;
constexpr std::uint32_t has_mode = 4;
constexpr std::uint32_t has_times = 8;

}  // namespace

std::string_view PacketReader::take(std::size_t size) {
  is_broken_ = is_broken_ || size > rest_.size();
  if (is_broken_) return {};
  return std::exchange(rest_, rest_.substr(size)).substr(0, size);
}

std::uint64_t PacketReader::take_number(std::size_t size) {
  std::uint64_t value = 0;
  for (const char c : take(size)) value = value << 8U | static_cast<unsigned char>(c);
  return value;
}

Attributes PacketReader::attributes() {
  Attributes given;
  const std::uint32_t flags = number();
  if ((flags & has_size) != 0) given.size = offset();
  if ((flags & has_owner) != 0) given.owner = {number(), number()};
  if ((flags & has_mode) != 0) given.mode = number() & 07777U;
  if ((flags & has_times) != 0) given.times = {timespec{number(), 0}, timespec{number(), 0}};
  return given;
}

PacketWriter& PacketWriter::number(std::uint64_t value) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(value >> shift);
  return *this;
}

PacketWriter& PacketWriter::long_number(std::uint64_t value) {
  return number(value >> 32U).number(value);
}

PacketWriter& PacketWriter::text(std::string_view value) {
  number(value.size()).bytes += value;
  return *this;
}

PacketWriter& PacketWriter::attributes(const struct stat& facts) {
  number(has_size | has_owner | has_mode | has_times);
  long_number(static_cast<std::uint64_t>(facts.st_size));
  number(facts.st_uid).number(facts.st_gid).number(facts.st_mode);
  number(static_cast<std::uint64_t>(facts.st_atime));
  return number(static_cast<std::uint64_t>(facts.st_mtime));
}

std::string long_name(std::string_view name, const struct stat& facts) {
  std::string mode = "?rwxrwxrwx";
  mode[0] = std::string_view("?pc?d?b?-?l?s???")[(facts.st_mode >> 12U) & 15U];
  for (unsigned bit = 0; bit < 9; ++bit) {
    if ((facts.st_mode & (0400U >> bit)) == 0) mode[bit + 1] = '-';
  }
  std::tm parts{};
  ::localtime_r(&facts.st_mtime, &parts);
  constexpr std::time_t half_a_year = 182L * 24 * 3600;
  const bool is_recent = facts.st_mtime > std::time(nullptr) - half_a_year;
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), is_recent ? "%b %e %H:%M" : "%b %e  %Y", &parts);
  return formatted("{} {:4} {:<8} {:<8} {:8} {} {}", mode, facts.st_nlink, facts.st_uid,
                   facts.st_gid, facts.st_size, date.data(), name);
}

}  // namespace drover::runner::ports::sftp
