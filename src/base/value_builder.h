#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/value.h"

namespace drover {

/// Assembles a Value from a parser's events. It refuses a repeated key, and a document that is
/// deeper or larger than the limits.
class ValueBuilder {
 public:
  explicit ValueBuilder(std::size_t most_parts) : parts_left_(most_parts) {}

  [[nodiscard]] bool expects_key() const;
  void key(std::string name, int line);

  /// Begins a list or a map.
  Result<> open(Value container);

  /// Ends the innermost list or map. What it returns is valid until the next call.
  Result<Value*> close();

  /// Adds a scalar, or a whole copy of an earlier part.
  Result<Value*> add(Value value);

  Value take() { return std::move(root_); }

 private:
  Result<> charge(const Value& value, std::size_t depth);
  void name(Value& value);
  Value* place(Value value);

  std::size_t parts_left_;
  std::size_t text_left_ = 64U << 20U;
  std::vector<Value> open_;
  std::optional<std::string> key_;
  int key_line_ = 0;
  Value root_;
};

}  // namespace drover
