#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace drover::formats {

/// One member of an archive. Its name and target are as the archive has them, and unchecked.
struct ArchiveEntry {
  enum class Kind { file, directory, link, hard_link, special };

  Kind kind = Kind::file;
  std::string name;
  std::string target;
  std::int64_t size = 0;  ///< As declared, holes included.
  unsigned mode = 0;
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::optional<timespec> modified;
  bool encrypted = false;
};

/// A piece of a file. A hole is a gap between offsets.
struct ArchiveBlock {
  std::int64_t offset = 0;
  std::string_view bytes;
};

/// Reads a zip or tar archive, whichever its content says it is, and verifies its checksums.
class ArchiveReader {
 public:
  /// Reads from the start of `file`, which must be seekable and outlive the reader.
  static Result<ArchiveReader> open(int file);

  ArchiveReader(ArchiveReader&& other) noexcept;
  ~ArchiveReader();

  [[nodiscard]] bool is_zip() const;

  /// Nothing once the archive has ended and proved whole.
  Result<std::optional<ArchiveEntry>> next_entry();

  /// Nothing at the end of the current entry. The bytes are valid until the next call.
  Result<std::optional<ArchiveBlock>> next_block();

 private:
  struct State;
  explicit ArchiveReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace drover::formats
