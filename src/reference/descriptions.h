#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"
#include "reference/data_files.h"

namespace drover::reference {

/// In Markdown, with links that are relative to docs/.
struct Description {
  std::string text;
  std::string by_default;  ///< Empty if it has no default.
  std::string owner;       ///< The record under which it is written: the field's own, or a base.

  /// Parts "What it is. By default what it is then".
  static Description of(std::string_view written);

  /// As whole sentences, without links.
  [[nodiscard]] std::string plain() const;
};

/// What each field of each record means, and what there is to add to a route's summary.
class Descriptions {
 public:
  /// `records` and `routes` are as in the data files, and `defaults` as `struct_defaults` gives.
  Descriptions(Value records, Value routes, Value defaults)
      : records_(std::move(records)), routes_(std::move(routes)), defaults_(std::move(defaults)) {}

  [[nodiscard]] std::optional<Description> of(std::string_view record, std::string_view key) const;

  /// What the struct itself holds when the field is not given; null if that is nothing.
  [[nodiscard]] const Value& default_of(std::string_view record, std::string_view key) const;

  /// The records whose fields it has too.
  [[nodiscard]] std::vector<std::string> bases_of(std::string_view record) const;

  /// Empty if its summary says all.
  [[nodiscard]] std::string details_of(std::string_view operation) const;

  /// Gives each field of these records' schemas its `description`.
  void add_to(Value& definitions) const;

  /// Each field that has no description, and each description of what does not exist.
  [[nodiscard]] std::vector<std::string> mismatches(
      const Value& definitions, const std::vector<std::string>& operations) const;

 private:
  Value records_;
  Value routes_;
  Value defaults_;
};

/// Those of the data files.
const Result<Descriptions>& descriptions();

Result<Value> parse_data_file(DataFile file);

}  // namespace drover::reference
