#include "formats/manifest/variables.h"

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "formats/manifest/companions.h"
#include "formats/manifest/expansion.h"
#include "model/limits.h"

namespace drover::formats::manifest {
namespace {

bool can_name_secret_variable(std::string_view name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_allowed);
}

}  // namespace

Result<> Variables::read(Value& container) {
  const Value sources = TRY(take_maps(container, "envFrom"));
  for (const Value& source : sources.items) {
    if (!TRY(read_all_of(source))) append(container, "envFrom", source);
  }
  const Value entries = TRY(take_maps(container, "env"));
  for (const Value& entry : entries.items) later_.insert(value_at(entry, "name").text);
  for (const Value& entry : entries.items) {
    if (!TRY(read_one(entry))) append(container, "env", entry);
  }
  for (const Value* list : {&sources, &entries}) {
    if (container.find(list->key) != nullptr) container.at(list->key).line = list->line;
  }
  for (auto& [name, value] : plain_) {
    value.text = facts_.peers.rewritten(value.text);
    warn_of_peers(value, value.text);
  }
  return {};
}

Result<bool> Variables::read_all_of(Value source) {
  const std::string prefix = TRY(take_text(source, "prefix")).text;
  const bool is_secret = source.find("secretRef") != nullptr;
  Value reference = TRY(take_map(source, is_secret ? "secretRef" : "configMapRef"));
  const Value name = TRY(take_required_text(reference, "name"));
  const Companion* holder = reading_.companion(is_secret ? "Secret" : "ConfigMap", name.text);
  if (holder == nullptr) return false;
  reference.erase("optional");
  reading_.warn_of_rest(reference);
  reading_.warn_of_rest(source, "prefix");
  for (const auto& [key, value] : holder->data) {
    const std::string variable = prefix + key;
    if (!is_secret) {
      TRY(set(variable, name, escaped(value)));
    } else if (can_name_secret_variable(variable)) {
      set_secret(variable, TRY(reading_.secret(name, name.text, key, &value)));
    } else {
      reading_.warn(
          name, formatted("its key {} is left out: a shell takes no such variable", quote(key)));
    }
  }
  return true;
}

Result<bool> Variables::read_one(Value entry) {
  const std::string name = TRY(take_required_text(entry, "name")).text;
  const Value text = TRY(take_text(entry, "value"));
  Value from = TRY(take_map(entry, "valueFrom"));
  reading_.warn_of_rest(entry, "value valueFrom");
  bool is_read = true;
  if (is_empty(from)) {
    TRY(set(name, text, TRY(filled_in(text))));
  } else if (!is_empty(text)) {
    return refuse(from, "the variable also has a value", "keep one of the two");
  } else {
    is_read = TRY(read_reference(name, from));
  }
  later_.erase(name);
  if (is_read) return true;
  plain_.erase(name);
  secret_.erase(name);
  outside_.insert(name);
  return false;
}

Result<bool> Variables::read_reference(const std::string& name, Value& from) {
  if (from.items.size() > 1) return refuse(from, "it has several sources", "keep one");
  const std::string kind = from.items[0].key;
  Value reference = TRY(take_map(from, kind));
  if (kind == "secretKeyRef") return read_key(name, "Secret", std::move(reference));
  if (kind == "configMapKeyRef") return read_key(name, "ConfigMap", std::move(reference));
  std::optional<std::string> text;
  if (kind == "fieldRef") text = field(TRY(take_required_text(reference, "fieldPath")).text);
  if (kind == "resourceFieldRef") text = TRY(resource(reference));
  if (text) TRY(set(name, reference, *text));
  return text.has_value();
}

Result<bool> Variables::read_key(const std::string& name, const std::string& kind,
                                 Value reference) {
  const std::string holder_name = TRY(take_required_text(reference, "name")).text;
  const Value key = TRY(take_required_text(reference, "key"));
  const bool optional = is_true(TRY(take_flag(reference, "optional")));
  reading_.warn_of_rest(reference, "optional");
  const Companion* holder = reading_.companion(kind, holder_name);
  if (holder == nullptr && (optional || kind != "Secret")) return false;
  const std::string* value = nullptr;
  if (holder != nullptr) {
    value = TRY(value_of_key(*holder, key, optional));
    if (value == nullptr) return true;
  }
  if (kind == "Secret") {
    set_secret(name, TRY(reading_.secret(reference, holder_name, key.text, value)));
  } else if (value != nullptr) {
    TRY(set(name, reference, escaped(*value)));
  }
  return true;
}

std::optional<std::string> Variables::field(std::string_view path) const {
  if (path == "metadata.name") return "$(DROVER_POD_NAME)";
  if (path == "metadata.namespace") return "$(DROVER_NAMESPACE)";
  if (path == "status.podIP") return "$(DROVER_POD_IP)";
  for (const std::string_view start : {"metadata.labels['", "metadata.annotations['"}) {
    if (!path.starts_with(start) || !path.ends_with("']")) continue;
    path.remove_prefix(start.size());
    const auto mark = facts_.marks.find(std::string(path.substr(0, path.find('\''))));
    if (mark != facts_.marks.end()) return mark->second;
    break;
  }
  return std::nullopt;
}

Result<std::optional<std::string>> Variables::resource(Value reference) const {
  const std::string name = TRY(take_required_text(reference, "resource")).text;
  if (!is_among(name, "requests.cpu limits.cpu requests.memory limits.memory") ||
      reference.find("containerName") != nullptr) {
    return std::nullopt;
  }
  const bool is_cpu = name.ends_with("cpu");
  const Amount& amount = is_cpu ? resources_.cpu : resources_.memory;
  // With no limit it is all that the node has.
  if (name.starts_with("limits") && amount.limit == 0) return std::nullopt;
  const std::int64_t count = name.starts_with("limits") ? amount.limit : amount.request;
  const std::int64_t scale = is_cpu ? 1000 : 1;
  std::int64_t divisor = TRY(quantity_in(take(reference, "divisor"), scale));
  if (divisor == 0) divisor = scale;
  return std::to_string((count + divisor - 1) / divisor);
}

Result<std::string> Variables::filled_in(const Value& text) {
  const auto substitute = [&](const std::string& name) -> std::optional<std::string> {
    if (const auto found = plain_.find(name); found != plain_.end()) return found->second.text;
    if (secret_.contains(name) || outside_.contains(name) || !later_.contains(name)) {
      return std::nullopt;
    }
    reading_.warn(text,
                  formatted("$({}) stays as it is, since that variable is not set before this one",
                            printable(name)),
                  "Kubernetes does the same; set it earlier in the list");
    return formatted("$$({})", name);
  };
  std::string result =
      substituted(text.text, substitute, static_cast<std::size_t>(limits::argument.count));
  TRY(reading_.bundle.spend(text, result.size()));
  if (std::ssize(result) <= limits::argument.count) return result;
  return refuse(text, "it is over Linux's limit of 128Ki for one argument or variable",
                "pass it in a file", ErrorCode::TooLarge);
}

Result<> Variables::set(const std::string& name, const Value& at, std::string_view text) {
  TRY(reading_.bundle.spend(at, text.size()));
  secret_.erase(name);
  plain_[name] = text_at(at, text);
  return {};
}

void Variables::set_secret(const std::string& name, Value reference) {
  plain_.erase(name);
  secret_[name] = std::move(reference);
}

void Variables::add_controllers() {
  for (const auto& [name, text] : facts_.variables) {
    if (!secret_.contains(name) && !outside_.contains(name)) plain_.emplace(name, Value::of(text));
  }
}

void Variables::warn_of_peers(const Value& at, std::string_view text) {
  if (!facts_.peers.are_named_in(text)) return;
  reading_.warn(at, "it names a pod by a host name that it will not have",
                "$DROVER_HOSTS lists the pods by rank, and $DROVER_MASTER_ADDR is the first");
}

Result<> Variables::rewrite(Value& word) {
  if (facts_.peers.stems.empty()) return {};
  word.text = facts_.peers.rewritten(word.text);
  // The name may be put together from variables.
  const std::string whole = TRY(filled_in(word));
  const std::string mended = facts_.peers.rewritten(whole);
  warn_of_peers(word, mended);
  if (mended != whole) word.text = mended;
  return {};
}

void Variables::write(Value& target) const {
  Value env = Value::map();
  for (const auto& [name, value] : plain_) env.add(name, value);
  put(target, "env", std::move(env));
  Value secrets = Value::map();
  for (const auto& [name, reference] : secret_) secrets.add(name, reference);
  put(target, "secrets", std::move(secrets));
}

}  // namespace drover::formats::manifest
