#pragma once

// How the text of a flag becomes the value of a spec's field.

#include "base/mapping.h"
#include "base/time.h"

namespace drover::cli::flag_values {

/// Puts one value of a flag into its field. Those named add_ keep what earlier values gave.
using Fill = Result<>(const std::string& text, Value& field, TimePoint now);

Fill fill_number;
Fill fill_begin;
Fill add_word;
Fill add_names;
Fill add_pair;
Fill add_variable;
Fill add_secret;
Fill add_login;
Fill add_notice_kinds;
Fill add_license;
Fill add_connection;
Fill add_dependency;

/// Replaces a field's value, and keeps its key.
void assign(Value& field, Value value);
Result<> require_text(std::string_view text);

template <class T>
Result<> fill_with(const std::string& text, Value& field, TimePoint /*now*/) {
  TRY(require_text(text));
  assign(field, to_value(TRY(from_value<T>(Value::of(text)))));
  return {};
}

}  // namespace drover::cli::flag_values
