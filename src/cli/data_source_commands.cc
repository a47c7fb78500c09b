#include "base/mapping.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/data_source_draft.h"
#include "cli/display.h"
#include "client/data_sources.h"
#include "model/pod_features.h"
#include "model/reorganizing.h"

namespace drover::cli {
namespace {

using client::DataSourceClient;

std::string place_of(const DataSource& source) {
  if (const auto& git = source.git) {
    return git->revision.empty() ? git->url : formatted("{} at {}", git->url, git->revision);
  }
  if (source.s3) return formatted("s3://{}/{}", source.s3->bucket, source.s3->prefix);
  std::vector<std::string> names;
  names.reserve(source.secret_files.size() + source.config_files.size());
  for (const auto& [name, secret] : source.secret_files) names.push_back(name);
  for (const auto& [name, content] : source.config_files) names.push_back(name);
  return source.host_path + source.pvc + join(names, ", ");
}

std::string secrets_text(const DataSource& source) {
  std::vector<std::string> names;
  for (const auto& [field, secret] : source.secrets()) {
    names.push_back(formatted("{} ({})", secret, field));
  }
  return join(names, ", ");
}

/// With none given, that of the one source of that name which the caller can see.
Result<DataSourceOwner> owner_of(DataSourceClient& client, const std::string& name,
                                 const DataSourceOwner& given) {
  if (!given.project.empty() || !given.department.empty()) return given;
  TRY(check_data_source_name("name", name));
  const auto found = TRY(client.list({}, name)).value.data_sources;
  if (found.size() == 1) return found[0].owner();
  if (found.empty()) {
    const auto close = nearest(name, names_in(TRY(client.list({}, "")).value.data_sources));
    return fail(ErrorCode::NotFound, "there is no data source " + quote(name),
                close ? formatted("did you mean {}?", *close) : "see `drover data-source list`");
  }
  std::vector<std::string> owners;
  owners.reserve(found.size());
  for (const DataSourceReport& source : found) owners.push_back(source.owner().text());
  return fail(ErrorCode::Conflict,
              formatted("there is a data source {} in each of: {}", name, join(owners, ", ")),
              "say which with --project or --department");
}

Result<int> tell(const Invocation& invocation, const client::Reply<DataSourceReport>& reply,
                 std::string_view deed) {
  show_warnings(reply->warnings);
  return done(print_line(invocation.json() ? reply.json
                                           : formatted("Data source {} of {} is {}.", reply->name,
                                                       reply->owner().text(), deed)));
}

Result<int> list(Invocation& invocation) {
  const client::Page page = TRY(page_of(invocation));
  const DataSourceOwner owner = TRY(owner_in_flags(invocation));
  const auto reply = TRY(TRY(DataSourceClient::connect()).list(owner, "", page));
  if (invocation.json()) return done(print_line(reply.json));
  Table table({"NAME", "OWNER", "KIND", "ACCESS", "MOUNT PATH", "DATA"});
  for (const DataSourceReport& source : reply->data_sources) {
    table.add({source.name, source.owner().text(), name_of(source.kind()),
               source.read_only ? "read-only" : "writable", source.mount_path, place_of(source)});
  }
  return done(
      print_page(invocation, std::move(table), page, reply->data_sources.size(), reply->total));
}

Result<int> get(Invocation& invocation) {
  TRY(invocation.not_both("--yaml", "--json"));
  const std::string& name = invocation.operands[0];
  DataSourceOwner owner = TRY(owner_in_flags(invocation));
  auto client = TRY(DataSourceClient::connect());
  if (!owner.project.empty()) {
    // As for the project's workloads, the name may mean its department's source.
    const auto found = TRY(client.list(owner, name)).value.data_sources;
    if (!found.empty()) owner = found[0].owner();
  }
  const auto reply = TRY(client.get(TRY(owner_of(client, name, owner)), name));
  if (invocation.json()) return done(print_line(reply.json));
  const DataSourceReport& source = reply.value;
  show_warnings(source.warnings);
  if (invocation.is_on("--yaml")) return done(print(write_yaml(to_value<DataSource>(source))));
  return done(print_facts({
      {"Name", source.name},
      {"Description", source.description},
      {"Owner", source.owner().text()},
      {"Kind", name_of(source.kind())},
      {"Data", place_of(source)},
      {"Endpoint", source.s3 ? source.s3->endpoint : ""},
      {"Region", source.s3 ? source.s3->region : ""},
      {"Username", source.git ? source.git->username : ""},
      {"Secrets", secrets_text(source)},
      {"Access", source.read_only ? "read-only" : "writable"},
      {"Mount path", source.mount_path},
      {"Variable", "DROVER_DATA_" + variable_part(source.name)},
      {"Updated", formatted("{} by {}", local_time(source.updated_at), source.updated_by)},
  }));
}

Result<int> create(Invocation& invocation) {
  DataSourceDraft draft = TRY(draft_data_source(invocation));
  if (draft.owner.project.empty() && draft.owner.department.empty()) {
    draft.owner.project = default_name;
  }
  const Result<DataSource> source = read_data_source(draft.document);
  if (!source) return draft.blame(source.error(), invocation);
  const auto reply = TRY(DataSourceClient::connect()).create(draft.owner, to_value(*source));
  if (!reply) return draft.blame(reply.error(), invocation);
  return tell(invocation, *reply, "created");
}

Result<int> update(Invocation& invocation) {
  DataSourceDraft draft = TRY(draft_data_source(invocation));
  if (draft.document.items.size() == 1) {
    return invocation.misuse("there is nothing to change", "give a flag, or a file with -f");
  }
  const std::string name = draft.document.find("name")->text;
  auto client = TRY(DataSourceClient::connect());
  const auto reply = client.update(TRY(owner_of(client, name, draft.owner)), name, draft.document);
  if (!reply) return draft.blame(reply.error(), invocation);
  return tell(invocation, *reply, "updated");
}

Result<int> remove(Invocation& invocation) {
  const std::string& name = invocation.operands[0];
  const DataSourceOwner given = TRY(owner_in_flags(invocation));
  auto client = TRY(DataSourceClient::connect());
  const DataSourceOwner owner = TRY(owner_of(client, name, given));
  return tell(invocation, TRY(client.remove(owner, name, invocation.is_on("--force"))), "deleted");
}

std::vector<Flag> with_owner_flags(std::vector<Flag> flags) {
  flags.insert(flags.begin(), {{"--project", "NAME", "The project that has it", 'p'},
                               {"--department", "NAME", "The department that has it"}});
  return flags;
}

}  // namespace

std::vector<Command> data_source_commands() {
  return {
      {.name = "data-source create",
       .usage = "[NAME] [flags]",
       .summary = "Keep data ready for a project's or a department's workloads",
       .details =
           "It is one of: a path of the nodes, a Git repository, an S3 bucket, secret files, "
           "config files and a claim on Kubernetes. With no owner, it is the default project's. A "
           "workload names "
           "it with --data-source, and finds its path in DROVER_DATA_NAME.",
       .examples = {"drover data-source create imagenet --host-path /mnt/imagenet --read-only",
                    "drover data-source create code -p vision --git https://example.org/code.git",
                    "drover data-source create -f scans.yaml"},
       .flags = with_owner_flags(data_source_flags()),
       .most_operands = 1,
       .run = create},
      {.name = "data-source list",
       .usage = "[flags]",
       .summary = "List the data sources of your projects and their departments",
       .examples = {"drover data-source list -p vision"},
       .flags = with_page_flags({{"--project", "NAME", "Only those that this project can use", 'p'},
                                 {"--department", "NAME", "Only this department's own"}}),
       .run = list},
      {.name = "data-source get",
       .usage = "NAME [flags]",
       .summary = "Describe a data source",
       .examples = {"drover data-source get imagenet"},
       .flags = with_owner_flags({{"--yaml", "", "Print its fields, as -f takes them"}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = get},
      {.name = "data-source update",
       .usage = "[NAME] [flags]",
       .summary = "Change a data source, for attempts that start from now on",
       .details = "What is not given stays. An empty value clears a field, and NAME= takes a file "
                  "away.",
       .examples = {"drover data-source update code --revision v2"},
       .flags = with_owner_flags(data_source_flags()),
       .most_operands = 1,
       .run = update},
      {.name = "data-source delete",
       .usage = "NAME [flags]",
       .summary = "Delete a data source; its data stays where it is",
       .examples = {"drover data-source delete imagenet"},
       .flags = with_owner_flags({{"--force", "", "Even if live workloads name it"}}),
       .least_operands = 1,
       .most_operands = 1,
       .run = remove},
  };
}

}  // namespace drover::cli
