#include "protocol/sample_file.h"

#include <unistd.h>

#include <algorithm>

#include "base/mapping.h"
#include "base/text.h"

namespace drover::protocol {
namespace {

constexpr std::size_t header_size = 16;

/// Several times what a runner ever writes.
constexpr std::int64_t largest_file = 64 << 20;

std::string bytes_at(int file, std::int64_t offset, std::int64_t size) {
  std::string bytes(static_cast<std::size_t>(std::max<std::int64_t>(size, 0)), '\0');
  const auto count = ::pread(file, bytes.data(), bytes.size(), offset);
  bytes.resize(count < 0 ? 0 : static_cast<std::size_t>(count));
  return bytes;
}

}  // namespace

std::string sample_file_header(std::int64_t edition) {
  return formatted("{:15}\n", edition);
}

SampleBatch read_samples(int file, SampleCursor& cursor, std::size_t most) {
  const std::string header = bytes_at(file, 0, header_size);
  const auto edition = header.ends_with('\n') ? parse_integer(trim(header)) : std::nullopt;
  if (!edition) return {};
  if (*edition != cursor.edition || cursor.offset <= 0) {
    cursor = {*edition, header_size, cursor.last};
  }
  const std::int64_t left =
      std::min<std::int64_t>(::lseek(file, 0, SEEK_END), largest_file) - cursor.offset;
  std::string text = bytes_at(file, cursor.offset, std::min(left, static_cast<std::int64_t>(most)));
  SampleBatch batch{.size = std::ssize(text), .has_more = text.size() == most};
  // The last line may be unfinished, but one that fills a whole piece is no sample.
  const std::size_t whole = text.rfind('\n') + 1;
  if (whole > 0 || !batch.has_more) text.resize(whole);
  cursor.offset += std::ssize(text);
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('{')) continue;
    Result<Sample> sample = from_own_json<Sample>(line);
    if (!sample || sample->at <= cursor.last) continue;
    // A later edition may have merged it with some that were read.
    if (cursor.last > TimePoint()) sample->span = std::min(sample->span, sample->at - cursor.last);
    cursor.last = sample->at;
    batch.samples.push_back(std::move(*sample));
  }
  return batch;
}

}  // namespace drover::protocol
