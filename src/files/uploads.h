#pragma once

#include <functional>
#include <span>

#include "base/fd.h"
#include "model/home.h"
#include "model/report.h"

namespace drover::files {

/// Files that users sent ahead of a submission. Each is known as "upload:ID/NAME", to its sender
/// alone.
class Uploads {
 public:
  /// Fills the buffer and returns how much; 0 at the end.
  using Source = std::function<Result<std::size_t>(std::span<char>)>;

  explicit Uploads(Home home) : home_(std::move(home)) {}

  /// Refuses a size that is known beforehand, so that nothing need be sent.
  [[nodiscard]] Result<> check_size(Bytes size, Bytes limit) const;

  /// On disk on return. After an error nothing is left.
  [[nodiscard]] Result<UploadReport> receive(const std::string& user, const std::string& name,
                                             bool executable, const Source& source,
                                             Bytes limit) const;

  struct Upload {
    std::string name;
    Fd file;
    Bytes size;
    bool executable = false;
  };
  [[nodiscard]] Result<Upload> open(const std::string& user, std::string_view input) const;
  void remove(const std::string& user, std::string_view input) const;

  /// Removes those from before `cutoff` that are not in use.
  Result<> expire(TimePoint cutoff,
                  const std::function<Result<bool>(const std::string& input)>& is_in_use) const;

 private:
  [[nodiscard]] Result<std::string> path_of(const std::string& user, std::string_view input) const;
  [[nodiscard]] Result<Bytes> write(const std::string& path, bool executable, const Source& source,
                                    Bytes limit) const;

  Home home_;
};

}  // namespace drover::files
