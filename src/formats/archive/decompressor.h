#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

struct archive;
struct gzFile_s;

namespace drover::formats {

using ReadHandle = std::unique_ptr<archive, int (*)(archive*)>;
ReadHandle new_read_handle();

/// The refusal of an archive that is cut short or corrupt.
Failure damaged_archive(std::string_view detail);
Failure damaged_archive(archive* handle);

/// The bytes of a file that is plain or compressed with gzip, bzip2, xz or zstd. A checksum is
/// verified only by reading to the end.
class Decompressor {
 public:
  /// Reads `file` from its current offset.
  Result<> open(int file, bool is_gzip);

  /// Empty at the end. Valid until the next call.
  Result<std::string_view> read();

  [[nodiscard]] bool is_compressed() const;

 private:
  struct CloseGzip {
    void operator()(gzFile_s* file) const;
  };

  std::unique_ptr<gzFile_s, CloseGzip> gzip_;  // libarchive's gzip filter ignores the checksum.
  ReadHandle others_ = new_read_handle();
  std::string buffer_;
};

}  // namespace drover::formats
