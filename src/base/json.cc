#include "base/json.h"

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>

#include "base/encoding.h"
#include "base/value_builder.h"

namespace drover {
namespace {

/// Receives the events of Boost.JSON's parser. Numbers keep their digits, so none is rounded.
class Events {
 public:
  using Text = boost::json::string_view;
  using Code = boost::system::error_code;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  explicit Events(std::size_t most_parts) : builder(most_parts) {}

  bool on_document_begin(Code&) { return true; }
  bool on_document_end(Code&) { return true; }
  bool on_comment_part(Text, Code&) { return true; }
  bool on_comment(Text, Code&) { return true; }
  bool on_object_begin(Code& code) { return check(builder.open(Value::map()), code); }
  bool on_array_begin(Code& code) { return check(builder.open(Value::list()), code); }
  bool on_object_end(std::size_t, Code& code) { return check(builder.close(), code); }
  bool on_array_end(std::size_t, Code& code) { return check(builder.close(), code); }
  bool on_key_part(Text part, std::size_t, Code&) { return keep(part); }
  bool on_string_part(Text part, std::size_t, Code&) { return keep(part); }
  bool on_number_part(Text part, Code&) { return keep(part); }
  bool on_key(Text last, std::size_t, Code&) {
    builder.key(finish(last), 0);
    return true;
  }
  bool on_string(Text last, std::size_t, Code& code) {
    return check(builder.add({.kind = Value::Kind::text, .text = finish(last)}), code);
  }
  bool on_int64(std::int64_t, Text last, Code& code) { return number(last, code); }
  bool on_uint64(std::uint64_t, Text last, Code& code) { return number(last, code); }
  bool on_double(double, Text last, Code& code) { return number(last, code); }
  bool on_bool(bool truth, Code& code) { return check(builder.add(Value::boolean(truth)), code); }
  bool on_null(Code& code) { return check(builder.add({}), code); }

  ValueBuilder builder;
  std::optional<Error> refusal;

 private:
  bool keep(Text part) {
    pending_.append(part.data(), part.size());
    return true;
  }
  std::string finish(Text last) {
    keep(last);
    return restore_stray_bytes(std::exchange(pending_, {}));
  }
  bool number(Text last, Code& code) {
    return check(builder.add(Value::number(finish(last))), code);
  }
  template <class T>
  bool check(const Result<T>& result, Code& code) {
    if (result) return true;
    refusal = result.error();
    code = boost::json::error::syntax;
    return false;
  }

  std::string pending_;
};

void write_string(std::string& out, std::string_view text) {
  std::string escaped;
  if (std::ranges::any_of(text, [](char c) { return (c & 0x80) != 0; })) {
    escaped = escape_stray_bytes(text);
    text = escaped;
  }
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += '\\';
      out += c;
    } else if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20) {
      out += formatted("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

void write(std::string& out, const Value& value) {
  switch (value.kind) {
    case Value::Kind::null: out += "null"; return;
    case Value::Kind::boolean:
    case Value::Kind::number: out += value.text; return;
    case Value::Kind::text:
    case Value::Kind::plain: write_string(out, value.text); return;
    case Value::Kind::list:
    case Value::Kind::map: break;
  }
  const bool is_map = value.kind == Value::Kind::map;
  out += is_map ? '{' : '[';
  for (const Value& item : value.items) {
    if (&item != value.items.data()) out += ',';
    if (is_map) {
      write_string(out, item.key);
      out += ':';
    }
    write(out, item);
  }
  out += is_map ? '}' : ']';
}

}  // namespace

Result<Value> parse_json(std::string_view text, std::size_t most_parts) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  boost::json::parse_options options;
  options.max_depth = deepest_document + 1;
  boost::json::basic_parser<Events> parser(options, most_parts);
  boost::system::error_code code;
  const std::size_t used = parser.write_some(false, text.data(), text.size(), code);
  if (!code && used == text.size()) return parser.handler().builder.take();

  Error error = parser.handler().refusal.value_or(
      Error{.message = "this is not valid JSON: " + (code ? code.message() : "text after its end"),
            .hint = "check its quotes, commas and brackets, and that it is UTF-8"});
  error.line = 1 + static_cast<int>(std::ranges::count(text.substr(0, used), '\n'));
  return fail(std::move(error));
}

std::string write_json(const Value& value) {
  std::string out;
  write(out, value);
  return out;
}

}  // namespace drover
