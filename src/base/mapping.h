#pragma once

// Maps C++ values to and from JSON and YAML, and gives their JSON Schema.
//
// A struct listed with DROVER_RECORD needs nothing more. It may declare
//   static constexpr bool sparse = true;   to leave out what is empty or false when written;
//   static constexpr std::string_view reserved = "a b";   for keys that have no feature yet.

#include <boost/describe/members.hpp>
#include <map>
#include <optional>

#include "base/describe.h"
#include "base/json.h"
#include "base/quantity.h"
#include "base/time.h"

namespace drover {

/// Input from people refuses unknown keys. What Drover wrote may come from a newer version.
enum class UnknownKeys { refuse, ignore };

/// Where in a document a value is being read.
struct Place {
  UnknownKeys unknown_keys = UnknownKeys::refuse;
  const Place* parent = nullptr;
  std::string_view key;
  std::size_t index = SIZE_MAX;

  [[nodiscard]] Place under(std::string_view name) const { return {unknown_keys, this, name}; }
  [[nodiscard]] Place at(std::size_t position) const { return {unknown_keys, this, {}, position}; }
  [[nodiscard]] std::string path() const;

  /// `error`, with this field and the line of `value`.
  [[nodiscard]] Failure blame(const Value& value, const Error& error) const;
  [[nodiscard]] Failure expected(const Value& value, std::string_view what) const;
};

/// Specialised for each type, with
///   static Value write(const T&);
///   static Result<> read(const Value&, T&, const Place&);
///   static Value schema(Value& definitions);
template <class T>
struct Codec;

/// Declares a Codec whose functions are defined in a source file.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses.
#define DROVER_CODEC(Type)                                                      \
  template <>                                                                   \
  struct Codec<Type> {                                                          \
    static Value write(const Type& source);                                     \
    static Result<> read(const Value& value, Type& target, const Place& place); \
    static Value schema(Value& definitions);                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

DROVER_CODEC(bool);
DROVER_CODEC(double);
DROVER_CODEC(std::string);
DROVER_CODEC(Duration);
DROVER_CODEC(TimePoint);
DROVER_CODEC(Milli);
DROVER_CODEC(Bytes);
DROVER_CODEC(Value);

/// {"type": type}
Value schema_of_type(std::string_view type);

namespace detail {

std::string member_to_key(const char* identifier);
Result<std::int64_t> read_integer(const Value& value, const Place& place, std::int64_t least,
                                  std::int64_t most);
Result<std::size_t> read_choice(const Value& value, const Place& place,
                                const std::vector<std::string>& names);
Value choice_schema(const std::vector<std::string>& names);
Value nullable_schema(Value schema);

/// One member of a record, with its type erased.
struct Member {
  std::string key;
  Value (*write)(const void* record);
  Result<> (*read)(const Value& value, void* record, const Place& place);
  Value (*schema)(Value& definitions);
};

struct Record {
  std::string_view name;
  std::vector<Member> members;
  bool sparse = false;
  std::string_view reserved;

  Value write(const void* record) const;
  Result<> read(const Value& value, void* record, const Place& place) const;
  Value schema(Value& definitions) const;
};

template <class T>
using MembersOf = boost::describe::describe_members<T, boost::describe::mod_public |
                                                           boost::describe::mod_inherited>;

template <class T, class Described>
Member make_member() {
  using Type = std::remove_cvref_t<decltype(std::declval<T>().*Described::pointer)>;
  return {member_to_key(Described::name),
          [](const void* record) {
            return Codec<Type>::write(static_cast<const T*>(record)->*Described::pointer);
          },
          [](const Value& value, void* record, const Place& place) {
            return Codec<Type>::read(value, static_cast<T*>(record)->*Described::pointer, place);
          },
          &Codec<Type>::schema};
}

template <class T, template <class...> class List, class... Described>
Record make_record(List<Described...> /*members*/) {
  Record record{record_name(std::type_identity<T>{})};
  for (const auto make : {&make_member<T, Described>...}) record.members.push_back(make());
  if constexpr (requires { T::sparse; }) record.sparse = T::sparse;
  if constexpr (requires { T::reserved; }) record.reserved = T::reserved;
  return record;
}

template <class T>
const Record& record_of() {
  static const Record record = make_record<T>(MembersOf<T>{});
  return record;
}

}  // namespace detail

template <class T>
concept DescribedRecord = requires { record_name(std::type_identity<T>{}); };

template <DescribedRecord T>
struct Codec<T> {
  static Value write(const T& source) { return detail::record_of<T>().write(&source); }
  static Result<> read(const Value& value, T& target, const Place& place) {
    return detail::record_of<T>().read(value, &target, place);
  }
  static Value schema(Value& definitions) { return detail::record_of<T>().schema(definitions); }
};

template <std::integral T>
struct Codec<T> {
  static Value write(T source) { return Value::integer(static_cast<std::int64_t>(source)); }
  static Result<> read(const Value& value, T& target, const Place& place) {
    static_assert(std::is_signed_v<T> || sizeof(T) < sizeof(std::int64_t));
    using Limits = std::numeric_limits<T>;
    target = static_cast<T>(TRY(detail::read_integer(value, place, Limits::min(), Limits::max())));
    return {};
  }
  static Value schema(Value& /*definitions*/) { return schema_of_type("integer"); }
};

template <class E>
  requires boost::describe::has_describe_enumerators<E>::value
struct Codec<E> {
  static Value write(E source) { return Value::of(name_of(source)); }
  static Result<> read(const Value& value, E& target, const Place& place) {
    target = static_cast<E>(TRY(detail::read_choice(value, place, names_of<E>())));
    return {};
  }
  static Value schema(Value& /*definitions*/) { return detail::choice_schema(names_of<E>()); }
};

template <class T>
struct Codec<std::optional<T>> {
  static Value write(const std::optional<T>& source) {
    return source ? Codec<T>::write(*source) : Value{};
  }
  static Result<> read(const Value& value, std::optional<T>& target, const Place& place) {
    return Codec<T>::read(value, target.emplace(), place);
  }
  static Value schema(Value& definitions) {
    return detail::nullable_schema(Codec<T>::schema(definitions));
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static Value write(const std::vector<T>& source) {
    Value list = Value::list();
    list.items.reserve(source.size());
    for (const T& item : source) list.items.push_back(Codec<T>::write(item));
    return list;
  }
  static Result<> read(const Value& value, std::vector<T>& target, const Place& place) {
    if (value.kind != Value::Kind::list) return place.expected(value, "a list, such as [a, b]");
    target.clear();
    target.resize(value.items.size());
    for (std::size_t i = 0; i < target.size(); ++i) {
      TRY(Codec<T>::read(value.items[i], target[i], place.at(i)));
    }
    return {};
  }
  static Value schema(Value& definitions) {
    return schema_of_type("array").add("items", Codec<T>::schema(definitions));
  }
};

template <class T>
struct Codec<std::map<std::string, T>> {
  static Value write(const std::map<std::string, T>& source) {
    Value map = Value::map();
    map.items.reserve(source.size());
    for (const auto& [key, item] : source) map.add(key, Codec<T>::write(item));
    return map;
  }
  static Result<> read(const Value& value, std::map<std::string, T>& target, const Place& place) {
    if (value.kind != Value::Kind::map) return place.expected(value, "a map, such as {a: b}");
    for (const Value& item : value.items) {
      TRY(Codec<T>::read(item, target[item.key], place.under(item.key)));
    }
    return {};
  }
  static Value schema(Value& definitions) {
    return schema_of_type("object").add("additionalProperties", Codec<T>::schema(definitions));
  }
};

template <class T>
Value to_value(const T& source) {
  return Codec<T>::write(source);
}

/// A key that is missing or null keeps its default. Errors name their field and line.
template <class T>
Result<T> from_value(const Value& value, UnknownKeys unknown_keys = UnknownKeys::refuse) {
  T target{};
  TRY(Codec<T>::read(value, target, Place{unknown_keys}));
  return target;
}

template <class T>
std::string to_json(const T& source) {
  return write_json(to_value(source));
}

/// Reads JSON that Drover itself wrote, in this version or another.
template <class T>
Result<T> from_own_json(std::string_view text) {
  return from_value<T>(TRY(parse_json(text, SIZE_MAX)), UnknownKeys::ignore);
}

/// The enumerator of that name, in any letter case.
template <class E>
Result<E> parse_enum(std::string_view name) {
  return from_value<E>(Value::of(name));
}

}  // namespace drover
