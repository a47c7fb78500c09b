#include "cli/spec_flag_values.h"

#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "formats/sbatch/begin_time.h"
#include "model/spec.h"

namespace drover::cli::flag_values {
namespace {

void append(Value& field, Value item) {
  field.kind = Value::Kind::list;
  field.items.push_back(std::move(item));
}

/// Drover's own forms, and then sbatch's.
Result<TimePoint> parse_begin(std::string_view text, TimePoint now) {
  constexpr std::string_view from_now = "now+";
  const auto delay = parse_duration(text.substr(text.starts_with(from_now) ? from_now.size() : 0));
  if (delay) return now + *delay;
  if (parse_integer(text)) return fail(delay.error());
  if (const auto time = parse_time(text)) return *time;
  if (const auto time = formats::sbatch::parse_begin_time(text, now)) return *time;
  return fail(ErrorCode::Invalid, quote(text) + " is not a time",
              "write it as 22:00, tomorrow, now+1h or 2026-03-01T09:30");
}

}  // namespace

void assign(Value& field, Value value) {
  value.key = std::move(field.key);
  field = std::move(value);
}

Result<> require_text(std::string_view text) {
  if (!text.empty()) return {};
  return fail(ErrorCode::Invalid, "the value is empty");
}

/// JSON has no way to write the others.
Result<> fill_number(const std::string& text, Value& field, TimePoint now) {
  if (std::isfinite(TRY(from_value<double>(Value::of(text))))) {
    return fill_with<double>(text, field, now);
  }
  return fail(ErrorCode::Invalid, quote(text) + " is not a finite number", "write it as 8 or 2.5");
}

Result<> fill_begin(const std::string& text, Value& field, TimePoint now) {
  assign(field, to_value(TRY(parse_begin(text, now))));
  return {};
}

Result<> add_word(const std::string& text, Value& field, TimePoint /*now*/) {
  TRY(require_text(text));
  append(field, Value::of(text));
  return {};
}

Result<> add_names(const std::string& text, Value& field, TimePoint /*now*/) {
  for (const std::string_view name : split(text, ',')) {
    TRY(require_text(name));
    append(field, Value::of(name));
  }
  return {};
}

Result<> add_pair(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME=VALUE");
  }
  field.set(text.substr(0, equals), Value::of(text.substr(equals + 1)));
  return {};
}

Result<> add_variable(const std::string& text, Value& field, TimePoint now) {
  if (text.empty() || text.find('=') != std::string::npos) return add_pair(text, field, now);
  const char* value = std::getenv(text.c_str());
  if (value == nullptr) {
    return fail(ErrorCode::Invalid, quote(text) + " is not set in your environment",
                formatted("export it, or write {}=VALUE", text));
  }
  field.set(text, Value::of(value));
  return {};
}

Result<> add_secret(const std::string& text, Value& field, TimePoint now) {
  if (text.find('=') != std::string::npos && text[0] != '=') return add_pair(text, field, now);
  return fail(ErrorCode::Invalid, "it needs a variable, and the name of a secret",
              "write it as HF_TOKEN=my-hf-token");
}

Result<> add_login(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto at = text.rfind('@');
  const auto equals = text.find('=', at);
  if (equals == std::string::npos) {
    return fail(ErrorCode::Invalid, "it needs a user, a registry and the name of a secret",
                "write it as '$oauthtoken@nvcr.io=my-ngc-key'");
  }
  append(field, to_value(RegistryLogin{text.substr(at + 1, equals - at - 1), text.substr(0, at),
                                       text.substr(equals + 1)}));
  return {};
}

Result<> add_notice_kinds(const std::string& text, Value& field, TimePoint /*now*/) {
  field.kind = Value::Kind::list;
  if (text == "none") return {};
  for (const std::string_view name : split(text, ',')) {
    append(field, to_value(TRY(parse_enum<NoticeKind>(name))));
  }
  return {};
}

Result<> add_license(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  const std::string name = text.substr(0, equals);
  const auto count = parse_integer(equals == std::string::npos ? "1" : text.substr(equals + 1));
  if (name.empty() || name.find_first_of(",:") != std::string::npos || !count) {
    return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME or NAME=COUNT");
  }
  field.set(name, Value::integer(*count));
  return {};
}

Result<> add_connection(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto equals = text.find('=');
  Value connection = Value::map().add("name", Value::of(text.substr(0, equals)));
  if (equals != std::string::npos) {
    const auto port = parse_integer(text.substr(equals + 1));
    if (!port) {
      return fail(ErrorCode::Invalid, "found " + quote(text), "write it as NAME or NAME=PORT");
    }
    connection.add("port", Value::integer(*port));
  }
  append(field, std::move(connection));
  return {};
}

Result<> add_dependency(const std::string& text, Value& field, TimePoint /*now*/) {
  const auto colon = text.rfind(':');
  Dependency dependency{text.substr(0, colon)};
  TRY(require_text(dependency.workload));
  if (colon != std::string::npos) {
    const auto plus = text.find('+', colon);
    dependency.outcome = TRY(parse_enum<Outcome>(text.substr(0, plus).substr(colon + 1)));
    if (plus != std::string::npos) dependency.delay = TRY(parse_duration(text.substr(plus + 1)));
  }
  append(field, to_value(dependency));
  return {};
}

}  // namespace drover::cli::flag_values
