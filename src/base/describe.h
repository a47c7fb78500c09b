#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

/// Lists the members of a struct that JSON, YAML and the OpenAPI schema show, after those of
/// `Bases`, a list in parentheses. `time_limit` appears as "timeLimit".
#define DROVER_RECORD(Type, Bases, ...)                                          \
  BOOST_DESCRIBE_STRUCT(Type, Bases, (__VA_ARGS__))                              \
  [[maybe_unused]] constexpr const char* record_name(std::type_identity<Type>) { \
    return #Type;                                                                \
  }

namespace drover {

/// An enumerator is spelled as users see it, except that `very_low` appears as "very-low".
std::string enumerator_to_name(const char* identifier);

/// The public names of a described enum, whose values must count from zero.
template <class E>
const std::vector<std::string>& names_of() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<E>>(
        [&](auto enumerator) { all.push_back(enumerator_to_name(enumerator.name)); });
    return all;
  }();
  return names;
}

template <class E>
const std::string& name_of(E enumerator) {
  return names_of<E>()[static_cast<std::size_t>(enumerator)];
}

}  // namespace drover
