#pragma once

// A manifest is read by taking its fields out of it, so what is left is what has not been honoured.
// A field that is missing comes out as null, with its parent's place.

#include <cstdint>
#include <optional>
#include <string>

#include "base/fragment_lists.h"

namespace drover::formats::manifest {

/// An error about the part `at`, for Places::resolve.
Failure refuse(const Value& at, std::string message, std::string hint,
               ErrorCode code = ErrorCode::Invalid);

inline bool is_given(const Value& value) {
  return value.kind != Value::Kind::null;
}

/// Whether it is null, or a list, map or text with nothing in it.
inline bool is_empty(const Value& value) {
  return value.text.empty() && value.items.empty();
}

/// `made`, with the place of `source`.
Value placed(const Value& source, Value made);
Value text_at(const Value& source, std::string_view text);

/// Sets the field at `path`, unless `value` is empty.
void put(Value& document, std::string_view path, Value value);

Result<> expect_map(const Value& value);
Result<> expect_text(const Value& value);

Value take(Value& map, std::string_view key);
Result<Value> take_map(Value& map, std::string_view key);
Result<Value> take_maps(Value& map, std::string_view key);  ///< A list of maps.

// Any scalar is taken as the text that was written.
Result<Value> take_text(Value& map, std::string_view key);
Result<Value> take_texts(Value& map, std::string_view key);
Result<Value> take_text_map(Value& map, std::string_view key);
Result<Value> take_required_text(Value& map, std::string_view key);

/// A whole number, and the place that gave it.
struct Number {
  std::optional<std::int64_t> count;
  Value source;

  /// For the spec. Both are null if it was not given.
  [[nodiscard]] Value value() const;
  [[nodiscard]] Value as_seconds() const;
};

Result<Number> number_in(const Value& value, std::int64_t least, std::int64_t most = INT32_MAX);
Result<Number> take_number(Value& map, std::string_view key, std::int64_t least,
                           std::int64_t most = INT32_MAX);

/// A quantity such as "500m" or "16Gi", times `scale`; 0 if it was not given.
Result<std::int64_t> quantity_in(const Value& value, std::int64_t scale);

/// A boolean, or null.
Result<Value> take_flag(Value& map, std::string_view key);
inline bool is_true(const Value& flag) {
  return flag.text == "true";
}

/// Text that is one of `words`, which have spaces between them; or null.
Result<Value> take_choice(Value& map, std::string_view key, std::string_view words);

/// Takes out a field that only says what happens anyway.
void drop_default(Value& map, std::string_view key, std::string_view usual);

/// The one of `words` that `word` may be a misspelling of.
std::optional<std::string> nearest_among(std::string_view word, std::string_view words);

}  // namespace drover::formats::manifest
