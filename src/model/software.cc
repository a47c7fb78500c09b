#include "model/software.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/text.h"
#include "model/secret.h"
#include "model/software_defaults.h"

namespace drover {
namespace {

constexpr std::size_t most_versions = 200;

/// What belongs to one submission.
constexpr std::string_view refused_keys =
    "software project inputs dependsOn dependsOnAny hold begin batch origin";

Result<> check_text(std::string_view field, std::string_view text, std::size_t longest) {
  if (text.size() > longest) {
    return fail_field(field, formatted("it is longer than {} bytes", longest), "shorten it");
  }
  const auto is_printable = [](std::string_view line) { return printable(line) == line; };
  if (std::ranges::all_of(split(text, '\n'), is_printable)) return {};
  return fail_field(field, "it has a control character or is not UTF-8", "use printable text");
}

template <class Described>
Result<> check_words(const std::string& prefix, const Described& described) {
  TRY(check_text(prefix + "title", described.title, 100));
  return check_text(prefix + "description", described.description, 4000);
}

Result<> check_credential(const std::string& field, const Credential& credential) {
  if (credential.variable.empty()) {
    return fail_field(field, "it names no variable",
                      "write it as {variable: HF_TOKEN, secret: hf-token}");
  }
  TRY(check_secret_name(field + ".secret", credential.secret));
  if (credential.registry.empty() != credential.username.empty()) {
    return fail_field(field, "a log-in needs both a registry and a username",
                      "give both, or neither");
  }
  return check_words(field + '.', credential);
}

/// As a workload would be checked. An error is pointed at the part that gave its field.
Result<> check_version(const Software& entry, std::size_t number) {
  const bool is_listed = number < entry.versions.size();
  const auto checked = [&]() -> Result<> {
    WorkloadSpec spec{.type = entry.type, .software = entry.name};
    if (is_listed) spec.software += ':' + entry.versions[number].name;
    return check_is_whole(TRY(with_software(spec, entry, [](const std::string&) { return true; })));
  }();
  if (checked) return {};
  Error error = checked.error();
  if (error.message.ends_with("there is nothing to run")) {
    error.hint = "give the entry, or each of its versions, an image or a command";
  }
  const std::string key = error.field.substr(0, error.field.find_first_of(".["));
  const bool is_of_credentials = (key == "secrets" && entry.secrets.empty()) ||
                                 (key == "registryLogins" && entry.registry_logins.empty());
  if (is_of_credentials) {
    error.field = "credentials";
  } else if (is_listed && to_value(entry.versions[number]).find(key) != nullptr) {
    error.field = formatted("versions[{}].{}", number, error.field);
  }
  return fail(std::move(error));
}

Result<> check_software(const Software& entry) {
  TRY(check_catalogue_name("name", entry.name));
  TRY(check_words("", entry));
  if (entry.policy) TRY(check_policy(*entry.policy));
  std::set<std::string> variables;
  for (std::size_t i = 0; i < entry.credentials.size(); ++i) {
    const std::string field = formatted("credentials[{}]", i);
    TRY(check_credential(field, entry.credentials[i]));
    if (variables.insert(entry.credentials[i].variable).second) continue;
    return fail_field(field, "another credential has that variable", "remove one");
  }
  if (entry.versions.size() > most_versions) {
    return fail_field("versions", formatted("an entry may have {}", most_versions), "give fewer",
                      ErrorCode::TooLarge);
  }
  std::set<std::string> names;
  for (std::size_t i = 0; i < entry.versions.size(); ++i) {
    const std::string field = formatted("versions[{}].name", i);
    TRY(check_catalogue_name(field, entry.versions[i].name));
    if (!names.insert(entry.versions[i].name).second) {
      return fail_field(field, "another version has that name", "remove one");
    }
    TRY(check_version(entry, i));
  }
  return entry.versions.empty() ? check_version(entry, 0) : Result<>();
}

Result<Software> read_and_check(const Value& document) {
  auto entry = TRY(from_value<Software>(document));
  for (const Value& field : document.items) {
    if (!is_among(field.key, refused_keys)) continue;
    return fail_field(field.key, "it belongs to one workload, not to an entry",
                      "remove it; users give it when they submit");
  }
  entry.source.reset();
  if (entry.title.empty()) entry.title = entry.name.substr(0, 63);
  TRY(check_software(entry));
  return entry;
}

}  // namespace

/// A spec's members are listed in two parts, and only the first is inherited.
template <class T>
using OwnMembers = boost::describe::describe_members<T, boost::describe::mod_public>;
using SoftwareMembers =
    boost::mp11::mp_append<detail::MembersOf<WorkloadSpec>,
                           detail::MembersOf<WorkloadSpecContinued>, OwnMembers<Software>>;

template <>
const detail::Record& detail::record_of<Software>() {
  static const Record record = make_record<Software>(SoftwareMembers{});
  return record;
}

template <>
const detail::Record& detail::record_of<AddedSoftware>() {
  using Members = boost::mp11::mp_append<SoftwareMembers, OwnMembers<AddedSoftware>>;
  static const Record record = make_record<AddedSoftware>(Members{});
  return record;
}

SoftwareChoice SoftwareChoice::of(const std::string& text) {
  const auto colon = text.find(':');
  if (colon == std::string::npos) return {text};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

Result<> check_catalogue_name(std::string_view field, std::string_view name) {
  constexpr std::size_t longest = 63;
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_allowed = [&](unsigned char c) {
    return is_alphanumeric(c) || c == '-' || c == '_' || c == '.';
  };
  if (!name.empty() && name.size() <= longest && is_alphanumeric(name[0]) &&
      std::ranges::all_of(name, is_allowed)) {
    return {};
  }
  return fail_field(
      field, name.empty() ? "it is missing" : quote(name) + " cannot be the name",
      formatted("use up to {} letters, digits, -, _ and ., and begin with a letter or digit",
                longest));
}

Result<Software> read_software(const Value& document) {
  if (document.kind != Value::Kind::map) {
    return fail({.message = "this is not one entry, which is a map of fields",
                 .hint = "`drover software get ngc-pytorch` shows one",
                 .line = document.line});
  }
  Result<Software> entry = read_and_check(document);
  if (!entry && entry.error().line == 0) {
    entry.error().line = line_of(document, entry.error().field);
  }
  return entry;
}

}  // namespace drover
