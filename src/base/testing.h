#pragma once

// For unit tests only.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "base/result.h"

namespace drover {

/// The value of a result that must have one. Otherwise the test fails with the error.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(describe(result.error()));
  return detail::take(std::move(result));
}

/// The error as a user would read it, or "no error".
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : describe(result.error());
}

/// An empty directory that is removed with everything in it.
class ScratchDirectory {
 public:
  ScratchDirectory() : path_(testing::TempDir() + "drover-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return formatted("{}/{}", path_, name); }

 private:
  std::string path_;
};

}  // namespace drover
