#include "base/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/encoding.h"
#include "base/text.h"
#include "base/value_builder.h"

namespace drover {
namespace {

constexpr std::size_t most_anchors = 1000;

std::string text_of(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

int line_at(const yaml_mark_t& mark) {
  return static_cast<int>(mark.line) + 1;
}

Failure syntax_error(const yaml_parser_t& parser, std::string_view text) {
  Error error{.message = formatted("this is not valid YAML: {}", parser.problem),
              .hint = "check the indentation, and put quotes around text that has : # { [ or *",
              .line = line_at(parser.problem_mark)};
  if (parser.error == YAML_READER_ERROR) {
    error.line =
        1 + static_cast<int>(std::ranges::count(text.substr(0, parser.problem_offset), '\n'));
    error.hint = "save the file as UTF-8 text";
  } else if (const auto space = text.find("\xc2\xa0"); space != std::string_view::npos) {
    error.hint = formatted("line {} has a no-break space, as pasted text may; type a plain one",
                           1 + std::ranges::count(text.substr(0, space), '\n'));
  } else if (const auto lines = split(text, '\n');
             parser.problem_mark.line < lines.size() &&
             lines[parser.problem_mark.line].find('\t') != std::string_view::npos) {
    error.hint = "this line has a tab; YAML is indented with spaces";
  } else if (parser.context != nullptr && line_at(parser.context_mark) != error.line) {
    error.message += formatted(", {} from line {}", parser.context, line_at(parser.context_mark));
  }
  return fail(std::move(error));
}

/// Replaces a map's "<<" item with the items of the maps that it names. Its own items win.
Result<> expand_merge_key(Value& map) {
  const Value* merge = map.find("<<");
  if (merge == nullptr) return {};
  const auto sources = merge->kind == Value::Kind::list ? merge->items : std::vector{*merge};
  map.erase("<<");
  std::set<std::string> present;
  for (const Value& item : map.items) present.insert(item.key);
  for (const Value& source : sources) {
    if (source.kind != Value::Kind::map) {
      return fail({.message = "<< can merge only maps",
                   .hint = "give it the alias of a map",
                   .line = source.line});
    }
    for (const Value& item : source.items) {
      if (present.insert(item.key).second) map.items.push_back(item);
    }
  }
  return {};
}

/// Turns libyaml's events into a Value.
class Reader {
 public:
  Result<> on(const yaml_event_t& event) {
    const int line = line_at(event.start_mark);
    switch (event.type) {
      case YAML_SCALAR_EVENT: return on_scalar(event, line);
      case YAML_ALIAS_EVENT: return on_alias(text_of(event.data.alias.anchor), line);
      case YAML_SEQUENCE_START_EVENT:
        return open(Value::Kind::list, event.data.sequence_start.anchor, line);
      case YAML_MAPPING_START_EVENT:
        return open(Value::Kind::map, event.data.mapping_start.anchor, line);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT: return close();
      case YAML_DOCUMENT_END_EVENT: return end_document();
      default: return {};
    }
  }

  std::vector<Value> documents;

 private:
  Result<> on_scalar(const yaml_event_t& event, int line) {
    const auto& scalar = event.data.scalar;
    std::string text =
        restore_stray_bytes({reinterpret_cast<const char*>(scalar.value), scalar.length});
    if (builder_.expects_key()) {
      builder_.key(std::move(text), line);
      return {};
    }
    Value value{.kind = Value::Kind::text, .line = line, .text = std::move(text)};
    if (scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr) {
      const bool is_null = value.text.empty() || value.text == "~" || value.text == "null";
      value.kind = is_null ? Value::Kind::null : Value::Kind::plain;
    }
    return remember(text_of(scalar.anchor), *TRY(builder_.add(std::move(value))));
  }

  Result<> on_alias(const std::string& name, int line) {
    TRY(refuse_as_key(line));
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) {
      return fail({.message = formatted("the alias *{} has no anchor", printable(name)),
                   .hint = "define it first with &, or put quotes around text that begins with *",
                   .line = line});
    }
    Value copy = anchor->second;
    copy.line = line;
    TRY(builder_.add(std::move(copy)));
    return {};
  }

  Result<> open(Value::Kind kind, const yaml_char_t* anchor, int line) {
    TRY(refuse_as_key(line));
    open_anchors_.push_back(text_of(anchor));
    return builder_.open({.kind = kind, .line = line});
  }

  Result<> close() {
    Value* container = TRY(builder_.close());
    TRY(expand_merge_key(*container));
    TRY(remember(open_anchors_.back(), *container));
    open_anchors_.pop_back();
    return {};
  }

  Result<> end_document() {
    Value next = builder_.take();
    if (next.kind != Value::Kind::null) documents.push_back(std::move(next));
    return {};
  }

  Result<> remember(const std::string& anchor, const Value& value) {
    if (anchor.empty()) return {};
    if (++anchor_count_ > most_anchors) {
      return fail({.code = ErrorCode::TooLarge,
                   .message = formatted("the document has more than {} anchors", most_anchors),
                   .hint = "use fewer",
                   .line = value.line});
    }
    TRY(anchor_budget_.add(value));
    anchors_[anchor] = anchor_budget_.take();
    return {};
  }

  Result<> refuse_as_key(int line) const {
    if (!builder_.expects_key()) return {};
    return fail({.message = "a key must be plain text",
                 .hint = "if this is a template's {{ placeholder }}, fill it in",
                 .line = line});
  }

  ValueBuilder builder_{largest_document};
  ValueBuilder anchor_budget_{largest_document};
  std::map<std::string, Value> anchors_;
  std::size_t anchor_count_ = 0;
  std::vector<std::string> open_anchors_;
};

/// Whether some YAML reader would take `text`, unquoted, for something other than text.
bool needs_quotes(std::string_view text) {
  constexpr std::string_view words[] = {"",   "~",  "null", "true", "false", "yes",
                                        "no", "on", "off",  "y",    "n",     "<<"};
  return std::ranges::find(words, to_lower(text)) != std::end(words) ||
         text.find_first_not_of("0123456789+-.:_eExo") == std::string_view::npos ||
         text.starts_with("0x") || text.starts_with('.') || (text.size() > 9 && text[4] == '-');
}

void emit_scalar(yaml_emitter_t& emitter, std::string_view bytes, bool is_text) {
  std::string text = escape_stray_bytes(bytes);
  auto style = YAML_ANY_SCALAR_STYLE;
  if (is_text && needs_quotes(text)) style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
  if (text.find('\n') != std::string::npos) style = YAML_LITERAL_SCALAR_STYLE;
  yaml_event_t event;
  yaml_scalar_event_initialize(&event, nullptr, nullptr,
                               reinterpret_cast<yaml_char_t*>(text.data()),
                               static_cast<int>(text.size()), 1, 1, style);
  yaml_emitter_emit(&emitter, &event);
}

void emit(yaml_emitter_t& emitter, const Value& value) {
  if (value.kind == Value::Kind::null) return emit_scalar(emitter, "null", false);
  if (value.is_scalar()) return emit_scalar(emitter, value.text, value.kind == Value::Kind::text);
  const bool is_map = value.kind == Value::Kind::map;
  yaml_event_t event;
  if (is_map) {
    yaml_mapping_start_event_initialize(&event, nullptr, nullptr, 1, YAML_BLOCK_MAPPING_STYLE);
  } else {
    yaml_sequence_start_event_initialize(&event, nullptr, nullptr, 1, YAML_BLOCK_SEQUENCE_STYLE);
  }
  yaml_emitter_emit(&emitter, &event);
  for (const Value& item : value.items) {
    if (is_map) emit_scalar(emitter, item.key, true);
    emit(emitter, item);
  }
  if (is_map) {
    yaml_mapping_end_event_initialize(&event);
  } else {
    yaml_sequence_end_event_initialize(&event);
  }
  yaml_emitter_emit(&emitter, &event);
}

int append_output(void* target, unsigned char* data, std::size_t size) {
  static_cast<std::string*>(target)->append(reinterpret_cast<char*>(data), size);
  return 1;
}

}  // namespace

Result<std::vector<Value>> parse_yaml_documents(std::string_view bytes) {
  const std::string text = decode_text(bytes).text;
  yaml_parser_t parser;
  yaml_parser_initialize(&parser);
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()),
                               text.size());
  Reader reader;
  for (bool ended = false; !ended;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) return syntax_error(parser, text);
    ended = event.type == YAML_STREAM_END_EVENT;
    const Result<> handled = reader.on(event);
    yaml_event_delete(&event);
    if (!handled) return fail(handled.error());
  }
  return std::move(reader.documents);
}

Result<Value> only_document(std::vector<Value> documents) {
  if (documents.size() > 1) {
    return fail({.message = "the file holds more than one YAML document",
                 .hint = "put each in a file of its own",
                 .line = documents[1].line});
  }
  return documents.empty() ? Value() : std::move(documents[0]);
}

Result<Value> parse_yaml(std::string_view bytes) {
  return only_document(TRY(parse_yaml_documents(bytes)));
}

std::string write_yaml(const Value& value) {
  std::string out;
  yaml_emitter_t emitter;
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output(&emitter, append_output, &out);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  yaml_event_t event;
  yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING);
  yaml_emitter_emit(&emitter, &event);
  yaml_document_start_event_initialize(&event, nullptr, nullptr, nullptr, 1);
  yaml_emitter_emit(&emitter, &event);
  emit(emitter, value);
  yaml_document_end_event_initialize(&event, 1);
  yaml_emitter_emit(&emitter, &event);
  yaml_stream_end_event_initialize(&event);
  yaml_emitter_emit(&emitter, &event);
  yaml_emitter_delete(&emitter);
  return out;
}

}  // namespace drover
