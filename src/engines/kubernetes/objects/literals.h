#pragma once

// Writing Kubernetes' objects much as their YAML reads.

#include <initializer_list>

#include "base/fragment.h"
#include "engines/kubernetes/lookups.h"

namespace drover::engines::kubernetes {

struct Literal {
  Literal(Value given) : value(std::move(given)) {}
  Literal(std::string_view text) : value(Value::of(text)) {}
  Literal(const std::string& text) : value(Value::of(text)) {}
  Literal(const char* text) : value(Value::of(text)) {}
  Literal(bool truth) : value(Value::boolean(truth)) {}
  Literal(int number) : value(Value::integer(number)) {}
  Literal(std::int64_t number) : value(Value::integer(number)) {}

  Value value;
};

struct Entry {
  std::string_view key;
  Literal literal;
};

Value map_of(std::initializer_list<Entry> entries);
Value list_of(std::initializer_list<Literal> items);

/// Sets what is at `path`, which has dots between its keys.
void put(Value& document, std::string_view path, Literal literal);

/// Adds to the list at `path`, which is made if it is missing.
void append(Value& document, std::string_view path, Literal literal);

Value quantity_of(Milli amount);
Value quantity_of(Bytes size);

/// Rounded up, and no more than Kubernetes can count.
std::int64_t whole_seconds(Duration duration);

}  // namespace drover::engines::kubernetes
