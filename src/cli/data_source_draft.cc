#include "cli/data_source_draft.h"

#include <array>

#include "base/mapping.h"
#include "base/text.h"
#include "base/yaml.h"
#include "cli/draft.h"
#include "os/file.h"

namespace drover::cli {
namespace {

struct FieldFlag {
  Flag flag;
  std::string_view field;
};

constexpr auto field_flags = std::to_array<FieldFlag>({
    {{"--host-path", "PATH", "A directory or file of the nodes"}, "hostPath"},
    {{"--git", "URL", "A Git repository, by https, http or SSH"}, "git.url"},
    {{"--revision", "NAME", "Its branch, tag or commit"}, "git.revision"},
    {{"--token-secret", "SECRET", "The project's secret with its token"}, "git.tokenSecret"},
    {{"--username", "NAME", "The user that goes with the token"}, "git.username"},
    {{"--bucket", "NAME", "An S3 bucket"}, "s3.bucket"},
    {{"--prefix", "FOLDER", "The part of it to copy"}, "s3.prefix"},
    {{"--endpoint", "URL", "Its server, if that is not Amazon's"}, "s3.endpoint"},
    {{"--region", "NAME", "Its region; by default us-east-1"}, "s3.region"},
    {{"--access-key-secret", "SECRET", "The project's secret with the access key's id"},
     "s3.accessKeySecret"},
    {{"--secret-key-secret", "SECRET", "The project's secret with the secret key"},
     "s3.secretKeySecret"},
    {{"--secret-file", "NAME=SECRET", "A file that holds a project's secret; repeatable"},
     "secretFiles"},
    {{"--config-file", "[NAME=]PATH", "A file with the present content of PATH; repeatable"},
     "configFiles"},
    {{"--pvc", "CLAIM", "A PersistentVolumeClaim in the project's namespace on Kubernetes"}, "pvc"},
    {{"--mount-path", "PATH", "Where a container sees it; by default /data/NAME"}, "mountPath"},
    {{"--read-only", "", "Workloads may not change it"}, "readOnly"},
    {{"--description", "TEXT", "What it is"}, "description"},
});

Result<Value> read_document(const std::string& path) {
  Result<Value> document = parse_yaml(TRY(read_file(path)));
  if (document && document->kind != Value::Kind::map) {
    document = fail(ErrorCode::Invalid, "the file is not a map of a data source's fields",
                    "write it as `hostPath: /mnt/datasets`");
  }
  if (!document) document.error().file = name_of_file(path);
  return document;
}

/// NAME= takes that file away.
Result<> add_file(const FieldFlag& entry, const std::string& text, Value& files) {
  const auto sign = text.find('=');
  const bool is_named = sign != std::string::npos;
  const std::string origin = is_named ? text.substr(sign + 1) : text;
  const std::string name = is_named ? text.substr(0, sign) : text.substr(text.rfind('/') + 1);
  if (origin.empty()) {
    files.set(name, {});
  } else if (entry.field == "secretFiles") {
    files.set(name, Value::of(origin));
  } else {
    const auto most = static_cast<std::size_t>(limits::config_files.count);
    files.set(name, to_value(TRY(os::read_file(origin, most))));
  }
  return {};
}

Result<> apply_flag(const FieldFlag& entry, const Invocation& invocation, Value& document) {
  Value* field = &document;
  for (const std::string_view key : split(entry.field, '.')) field = &field->at(key);
  if (entry.field.ends_with("Files")) {
    for (const std::string& text : invocation.values(entry.flag.name)) {
      TRY(add_file(entry, text, *field));
    }
    return {};
  }
  *field = {.kind = entry.flag.value.empty() ? Value::Kind::boolean : Value::Kind::text,
            .key = field->key,
            .text = invocation.value(entry.flag.name)};
  return {};
}

/// Takes the keys that are not of a definition out of the file's.
Result<DataSourceOwner> take_owner(Value& document) {
  DataSourceOwner owner;
  for (const auto& [key, name] :
       {std::pair{"project", &owner.project}, {"department", &owner.department}}) {
    const Value* value = document.find(key);
    if (value != nullptr && value->kind != Value::Kind::null) {
      TRY(Codec<std::string>::read(*value, *name, Place{}.under(key)));
    }
    document.erase(key);
  }
  if (owner.project.empty() || owner.department.empty()) return owner;
  return fail_field("department", "a source is a project's or a department's, not both",
                    "remove one");
}

}  // namespace

std::vector<Flag> data_source_flags() {
  std::vector<Flag> flags{{"--file", "FILE", "Its fields as YAML; flags override them", 'f'}};
  flags.reserve(field_flags.size() + 1);
  for (const FieldFlag& entry : field_flags) flags.push_back(entry.flag);
  return flags;
}

Result<DataSourceOwner> owner_in_flags(Invocation& invocation) {
  TRY(invocation.not_both("--project", "--department"));
  for (const std::string_view flag : {"--project", "--department"}) {
    if (invocation.has(flag) && invocation.value(flag).empty()) {
      return invocation.misuse(formatted("{} is empty", flag), "name one, or leave the flag out");
    }
  }
  return DataSourceOwner{invocation.value("--project"), invocation.value("--department")};
}

Failure DataSourceDraft::blame(Error error, const Invocation& invocation) const {
  error.line = 0;  // The server counts the lines of the request.
  if (error.field.empty()) return fail(std::move(error));
  for (const FieldFlag& entry : field_flags) {
    if (!error.field.starts_with(entry.field)) continue;
    if (!invocation.has(entry.flag.name) && invocation.has("--file")) continue;
    if (error.message.starts_with(error.field)) {
      error.message.replace(0, error.field.size(), entry.flag.name);
    }
    return fail(std::move(error));
  }
  if (invocation.has("--file")) {
    error.file = name_of_file(invocation.value("--file"));
    error.line = line_of(file, error.field);
  }
  return fail(std::move(error));
}

Result<DataSourceDraft> draft_data_source(Invocation& invocation) {
  DataSourceDraft draft{.owner = TRY(owner_in_flags(invocation))};
  if (invocation.has("--file")) {
    draft.document = draft.file = TRY(read_document(invocation.value("--file")));
    const Result<DataSourceOwner> owner = take_owner(draft.document);
    if (!owner) return draft.blame(owner.error(), invocation);
    if (draft.owner.project.empty() && draft.owner.department.empty()) draft.owner = *owner;
  }
  for (const FieldFlag& entry : field_flags) {
    if (!invocation.has(entry.flag.name)) continue;
    const Result<> applied = apply_flag(entry, invocation, draft.document);
    if (!applied) return invocation.misuse_of(entry.flag.name, applied.error());
  }
  if (!invocation.operands.empty()) draft.document.set("name", Value::of(invocation.operands[0]));
  if (draft.document.find("name") == nullptr) {
    return invocation.misuse("the data source has no name", "give it after the verb");
  }
  return draft;
}

}  // namespace drover::cli
