#pragma once

#include "base/fd.h"
#include "model/config.h"
#include "model/home.h"
#include "net/http.h"

namespace drover::app {

inline constexpr std::string_view default_address = "127.0.0.1:7420";

/// The configuration file: the one given, which must exist, or else the home's, which need not.
class ConfigFile {
 public:
  ConfigFile(const Home& home, const std::string& given);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Errors name the file and the line.
  [[nodiscard]] Result<Config> read() const;

  /// A descriptor that is readable when a file beside it has been saved; none if the system has no
  /// watch to spare.
  [[nodiscard]] Fd watch() const;

  /// Takes what has arrived on that descriptor, and says whether this file was among it.
  [[nodiscard]] bool was_saved(int watch) const;

 private:
  std::string shared_dir_;  ///< For a pool that needs a workDir and names none.
  std::string path_;
  bool must_exist_;
};

}  // namespace drover::app
