#pragma once

// Finds and fills in a template's placeholders. All its other bytes stay as they are.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/spec.h"

namespace drover::sweep {

/// Something that begins as ${NAME and ends with } on the same line. It may be a shell's own.
struct Placeholder {
  enum class Kind : std::uint8_t {
    plain,      ///< ${x}, or FreeMarker's ${x?c}.
    formatted,  ///< ${x?string("0.0")}.
    malformed,  ///< It begins as that does.
    other       ///< Such as ${x:-1} or ${x%.dat}.
  };

  Kind kind = Kind::other;
  std::string_view text;  ///< All of it, within the template.
  std::string_view name;
  std::string_view pattern;
  int line = 0;
};

std::vector<Placeholder> placeholders_in(std::string_view content);

/// Values are put in once: what they hold is never read as a placeholder.
std::string render(std::string_view content, const Environment& values);

/// Where a run finds it: at `to`, or else at `path` without an ending such as .in. Of a `path`
/// that leads out of its directory, only the file's name is used.
std::string rendered_path(const SweepTemplate& source);

}  // namespace drover::sweep
