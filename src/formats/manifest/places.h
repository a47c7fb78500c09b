#pragma once

// Where each part of a manifest stood. While a manifest is read, a Value's `line` holds the number
// of its place instead, so a part can be moved into the spec and still be traced to its field.

#include <string>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace drover::formats::manifest {

class Places {
 public:
  /// Gives each part of the document its number. Paths begin at the document.
  void number(Value& document);

  /// For an error whose `line` is such a number: puts in that place's field and line.
  [[nodiscard]] Error resolve(Error error) const;

  /// For an error about a field of `spec`, which is made of numbered parts: puts the manifest's
  /// field and line in its place. Its line is 0 if the manifest did not give that field.
  [[nodiscard]] Error trace(const Value& spec, Error error) const;

 private:
  struct Entry {
    int parent = 0;
    int line = 0;
    std::string step;  ///< ".key" or "[2]".
  };
  void number(Value& value, int parent, std::string step);

  std::vector<Entry> entries_{1};  ///< Number 0 is no place.
};

}  // namespace drover::formats::manifest
