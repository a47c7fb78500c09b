#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/display.h"
#include "cli/draft.h"
#include "client/catalogue.h"

namespace drover::cli {
namespace {

std::string versions_text(const Software& entry) {
  std::vector<std::string> names(entry.versions.size());
  std::ranges::transform(entry.versions, names.begin(), &SoftwareVersion::name);
  return join(names, ", ");
}

std::string needed_secrets(const Software& entry) {
  std::vector<std::string> names;
  for (const Credential& credential : entry.credentials) {
    if (!credential.optional) names.push_back(credential.secret);
  }
  return join(names, ", ");
}

Result<int> list_entries(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::list_software(client, page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "TITLE", "TYPE", "SECRETS", "VERSIONS", "SOURCE"});
  for (const Software& entry : reply->software) {
    table.add({entry.name, entry.title, name_of(entry.type), needed_secrets(entry),
               versions_text(entry), entry.source ? name_of(*entry.source) : ""});
  }
  return done(print_page(invocation, std::move(table), page, reply->software.size(), reply->total));
}

Result<int> get_entry(Invocation& invocation) {
  auto client = TRY(client::Client::connect());
  const auto reply =
      TRY(client::get_software(client, SoftwareChoice::of(invocation.operands[0]).name));
  if (invocation.json()) return done(print_line(reply.json));
  Value rest = to_value(reply.value);
  rest.erase("source");
  Value shown = Value::map();
  for (const char* key : {"name", "title", "description"}) {
    if (const Value* field = rest.find(key)) shown.add(key, *field);
    rest.erase(key);
  }
  std::ranges::move(rest.items, std::back_inserter(shown.items));
  return done(print(write_yaml(shown)));
}

Result<Software> read_entry(const std::string& path) {
  const std::string bytes = TRY(read_file(path));
  Result<Software> entry = parse_yaml(bytes).and_then(read_software);
  if (!entry) entry.error().file = name_of_file(path);
  return entry;
}

Result<int> add_entry(Invocation& invocation) {
  if (invocation.value("--file").empty()) {
    return invocation.misuse("software add needs a file", "write: drover software add -f FILE");
  }
  const Software entry = TRY(read_entry(invocation.value("--file")));
  auto client = TRY(client::Client::connect());
  const auto reply = TRY(client::add_software(client, entry));
  for (const std::string& warning : reply->warnings) warn({.message = warning});
  if (invocation.json()) return done(print_line(reply.json));
  return done(print_line(
      formatted("{} is in the catalogue{}.", entry.name,
                reply->source == SoftwareSource::overriding ? ", over the shipped entry" : "")));
}

Result<int> delete_entry(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  auto client = TRY(client::Client::connect());
  const std::string reply = TRY(client::delete_software(client, name));
  if (invocation.json()) return done(print_line(reply));
  const bool is_shipped = client::get_software(client, name).has_value();
  return done(
      print_line(formatted("{} is {}.", name, is_shipped ? "as shipped again" : "deleted")));
}

}  // namespace

std::vector<Command> software_commands() {
  return {
      {.name = "software list",
       .usage = "[flags]",
       .summary = "List what --software can name",
       .details = "The first of an entry's versions is its default. SECRETS are those that you "
                  "must set first, with `drover secret set`.",
       .examples = {"drover software list"},
       .flags = with_page_flags({}),
       .run = list_entries},
      {.name = "software get",
       .usage = "NAME",
       .summary = "Print an entry, as `software add` takes it",
       .examples = {"drover software get ngc-pytorch"},
       .least_operands = 1,
       .most_operands = 1,
       .run = get_entry},
      {.name = "software add",
       .usage = "-f FILE",
       .summary = "Add or replace an entry; administrators only",
       .details = "One with the name of a shipped entry overrides it. No workload changes.",
       .examples = {"drover software add -f openfoam.yaml"},
       .flags = {{"--file", "FILE", "The entry as YAML; - for standard input", 'f'}},
       .run = add_entry},
      {.name = "software delete",
       .usage = "NAME",
       .summary = "Delete an entry that was added; administrators only",
       .details = "A shipped entry that it overrode is in force again. No workload changes.",
       .examples = {"drover software delete openfoam"},
       .least_operands = 1,
       .most_operands = 1,
       .run = delete_entry},
  };
}

}  // namespace drover::cli
