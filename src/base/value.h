#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace drover {

/// A JSON or YAML document, in order, with the line that each part came from.
struct Value {
  /// `plain` is an unquoted YAML scalar. Its type comes from the field that it fills, so that
  /// `name: 010` stays the text "010".
  enum class Kind : std::uint8_t { null, boolean, number, text, plain, list, map };

  Kind kind = Kind::null;
  int line = 0;
  std::string key;   ///< Its name, if it is an item of a map.
  std::string text;  ///< Any scalar, as written.
  std::vector<Value> items;

  static Value of(std::string_view text);
  static Value number(std::string digits);
  static Value integer(std::int64_t number);
  static Value boolean(bool truth);
  static Value list();
  static Value map();

  [[nodiscard]] bool is_scalar() const { return kind != Kind::null && kind < Kind::list; }

  /// The item of a map, or null if there is none.
  [[nodiscard]] const Value* find(std::string_view name) const;

  /// The item of a map, added if it is missing. A value that is no map becomes one.
  Value& at(std::string_view name);

  /// Appends to a map, without looking for an item of that name.
  Value& add(std::string_view name, Value item) &;
  Value&& add(std::string_view name, Value item) &&;

  /// Adds or replaces an item of a map.
  void set(std::string_view name, Value item);
  void erase(std::string_view name);
};

/// Applies a JSON merge patch (RFC 7386): maps merge, null removes, anything else replaces.
void merge_patch(Value& target, const Value& patch);

/// The line of a field such as "dependsOn[0].workload", or of its nearest parent that is there.
int line_of(const Value& document, std::string_view field);

/// How deep a document may nest, and how many parts it may have once aliases are expanded.
inline constexpr int deepest_document = 64;
inline constexpr std::size_t largest_document = 500'000;

}  // namespace drover
