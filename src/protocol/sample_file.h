#pragma once

// The file in which a runner on a cluster keeps its pod's samples: a line with the number of its
// edition, and then a line of JSON for each. It grows until a shorter edition replaces it.

#include "protocol/samples.h"

namespace drover::protocol {

std::string sample_file_header(std::int64_t edition);

/// How far such a file has been read.
struct SampleCursor {
  std::int64_t edition = 0;
  std::int64_t offset = 0;
  TimePoint last;  ///< Of the latest sample.
};
DROVER_RECORD(SampleCursor, (), edition, offset, last)

struct SampleBatch {
  std::vector<Sample> samples;
  std::int64_t size = 0;  ///< Of what was read for it.
  bool has_more = false;
};

/// What is new in the next `most` bytes. It passes over what is no sample, so anybody may have
/// written the file.
SampleBatch read_samples(int file, SampleCursor& cursor, std::size_t most);

}  // namespace drover::protocol
