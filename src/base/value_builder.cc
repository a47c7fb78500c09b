#include "base/value_builder.h"

#include <algorithm>

#include "base/text.h"

namespace drover {

bool ValueBuilder::expects_key() const {
  return !open_.empty() && open_.back().kind == Value::Kind::map && !key_;
}

void ValueBuilder::key(std::string name, int line) {
  key_ = std::move(name);
  key_line_ = line;
}

Result<> ValueBuilder::open(Value container) {
  name(container);
  TRY(charge(container, open_.size()));
  open_.push_back(std::move(container));
  return {};
}

Result<Value*> ValueBuilder::close() {
  Value container = std::move(open_.back());
  open_.pop_back();
  if (container.kind == Value::Kind::map) {
    std::vector<const Value*> sorted;
    sorted.reserve(container.items.size());
    for (const Value& item : container.items) sorted.push_back(&item);
    std::ranges::sort(sorted, {},
                      [](const Value* item) { return std::tie(item->key, item->line); });
    const auto twin = std::ranges::adjacent_find(sorted, {}, &Value::key);
    if (twin != sorted.end()) {
      return fail({.message = formatted("{} is given twice", quote((*twin)->key)),
                   .hint = "remove one of them",
                   .line = twin[1]->line});
    }
  }
  return place(std::move(container));
}

Result<Value*> ValueBuilder::add(Value value) {
  name(value);
  TRY(charge(value, open_.size()));
  return place(std::move(value));
}

Result<> ValueBuilder::charge(const Value& value, std::size_t depth) {
  if (depth >= deepest_document) {
    return fail({.code = ErrorCode::TooLarge,
                 .message = formatted("the document nests deeper than {} levels", deepest_document),
                 .hint = "flatten it",
                 .line = value.line});
  }
  const std::size_t size = value.key.size() + value.text.size();
  if (parts_left_ == 0 || size > text_left_) {
    return fail({.code = ErrorCode::TooLarge,
                 .message = formatted("the document is over the limit of {} values or 64Mi of "
                                      "text, counting each use of an alias",
                                      largest_document),
                 .hint = "make it smaller",
                 .line = value.line});
  }
  --parts_left_;
  text_left_ -= size;
  for (const Value& item : value.items) TRY(charge(item, depth + 1));
  return {};
}

void ValueBuilder::name(Value& value) {
  value.key = key_ ? std::move(*key_) : std::string();
  if (key_) value.line = key_line_;
  key_.reset();
}

Value* ValueBuilder::place(Value value) {
  if (open_.empty()) return &(root_ = std::move(value));
  return &open_.back().items.emplace_back(std::move(value));
}

}  // namespace drover
