#include "formats/manifest/volumes.h"

#include <algorithm>

#include "base/text.h"
#include "formats/manifest/companions.h"

namespace drover::formats::manifest {
namespace {

/// Takes out a file's mode, of which a spec keeps only whether it can be run.
Result<> read_mode(Reading& reading, Value& map, std::string_view key, Value& volume) {
  Value written = take(map, key);
  resolve_scalars(written);
  const std::int64_t mode = TRY(number_in(written, 0, 0777)).count.value_or(0644);
  if ((mode & 0111) != 0) volume.set("executable", Value::boolean(true));
  if ((mode & 0044) == 0) {
    reading.warn(written, "only whether the files can be run is kept, and not who may read them");
  }
  return {};
}

}  // namespace

Result<> Volumes::read(Value& pod_spec) {
  const Value sources = TRY(take_maps(pod_spec, "volumes"));
  Value outside = placed(sources, Value::list());
  for (const Value& source : sources.items) {
    Entry entry = TRY(read_one(source));
    if (!is_given(entry.volume)) outside.items.push_back(source);
    const Value& name = value_at(source, "name");
    if (!entries_.emplace(name.text, std::move(entry)).second) {
      return refuse(name, "an earlier volume has that name", "give each its own");
    }
  }
  put(pod_spec, "volumes", std::move(outside));
  return {};
}

Result<Volumes::Entry> Volumes::read_one(Value source) {
  Value volume = placed(source, Value::map().add("name", TRY(take_required_text(source, "name"))));
  if (source.items.size() > 1) return refuse(source.items[1], "it has two sources", "keep one");
  const std::string kind = source.items.empty() ? "emptyDir" : source.items[0].key;
  Value options = TRY(take_map(source, kind));
  bool is_portable = false;
  if (kind == "emptyDir" && !value_at(options, "medium").text.starts_with("HugePages")) {
    options.kind = Value::Kind::map;
    return Entry{std::move(volume), std::move(options)};
  }
  if (kind == "configMap" || kind == "secret") {
    is_portable = TRY(add_files(std::move(options), kind == "secret", volume));
  } else if (kind == "projected") {
    is_portable = TRY(read_projected(std::move(options), volume));
  }
  return Entry{is_portable ? std::move(volume) : Value()};
}

Result<bool> Volumes::add_files(Value source, bool is_secret, Value& volume) {
  const bool has_plain_name = !is_secret || source.find("name") != nullptr;
  const Value name = TRY(take_required_text(source, has_plain_name ? "name" : "secretName"));
  const bool optional = is_true(TRY(take_flag(source, "optional")));
  Value items = TRY(take_maps(source, "items"));
  const Companion* holder = reading_.companion(is_secret ? "Secret" : "ConfigMap", name.text);
  // Of a Secret that is not in the file, only keys that are named can be looked up.
  if (holder == nullptr && (!is_secret || optional || is_empty(items))) return false;

  const auto add = [&](const Value& path, const std::string& key,
                       const std::string* content) -> Result<> {
    if (is_secret) {
      volume.at("secretFiles").set(path.text, TRY(reading_.secret(path, name.text, key, content)));
    } else if (content != nullptr) {
      TRY(reading_.bundle.spend(path, content->size()));
      volume.at("files").set(path.text, text_at(path, *content));
    }
    return {};
  };
  if (holder != nullptr && is_empty(items)) {
    for (const auto& [key, content] : holder->data) TRY(add(text_at(name, key), key, &content));
  }
  for (Value& item : items.items) {
    const Value key = TRY(take_required_text(item, "key"));
    const Value path = TRY(take_required_text(item, "path"));
    TRY(read_mode(reading_, item, "mode", volume));
    reading_.warn_of_rest(item, "mode");
    const std::string* content =
        holder == nullptr ? nullptr : TRY(value_of_key(*holder, key, optional));
    if (holder == nullptr || content != nullptr) TRY(add(path, key.text, content));
  }
  TRY(read_mode(reading_, source, "defaultMode", volume));
  reading_.warn_of_rest(source, "items defaultMode optional");
  return true;
}

Result<bool> Volumes::read_projected(Value projected, Value& volume) {
  Value sources = TRY(take_maps(projected, "sources"));
  const auto is_in_file = [&](const Value& source) {
    return reading_.companion("Secret", value_at(source, "secret.name").text) != nullptr ||
           reading_.companion("ConfigMap", value_at(source, "configMap.name").text) != nullptr;
  };
  if (std::ranges::none_of(sources.items, is_in_file)) return false;
  for (Value& source : sources.items) {
    const bool is_secret = source.find("secret") != nullptr;
    Value options = TRY(take_map(source, is_secret ? "secret" : "configMap"));
    if (is_given(options) && TRY(add_files(std::move(options), is_secret, volume))) continue;
    return refuse(source, "only a cluster has this, and the volume's other sources are in the file",
                  "give it a volume of its own");
  }
  TRY(read_mode(reading_, projected, "defaultMode", volume));
  reading_.warn_of_rest(projected, "defaultMode");
  return true;
}

Result<> Volumes::read_shared_memory(Value options) {
  const Value size = take(options, "sizeLimit");
  if (const Bytes bytes{TRY(quantity_in(size, 1))}; bytes > Bytes{}) {
    reading_.settle("shmSize", placed(size, to_value(bytes)));
  }
  options.erase("medium");
  reading_.warn_of_rest(options, "sizeLimit medium");
  return {};
}

/// Roles share the spec's volumes, so one whose name another role has for other files is renamed.
Value Volumes::add_to_spec(Value volume) {
  const std::string wanted = volume.at("name").text;
  for (int number = 2;; ++number) {
    const Value& name = volume.at("name");
    const std::vector<Value>& all = value_at(reading_.spec, "volumes").items;
    const auto namesake = std::ranges::find_if(
        all, [&](const Value& other) { return value_at(other, "name").text == name.text; });
    if (namesake == all.end()) {
      append(reading_.spec, "volumes", volume);
      return name;
    }
    if (write_json(*namesake) == write_json(volume)) return name;
    while (entries_.contains(formatted("{}-{}", wanted, number))) ++number;
    volume.at("name").text = formatted("{}-{}", wanted, number);
  }
}

Result<Value> Volumes::take_mounts(Value& container) {
  Value given = TRY(take_maps(container, "volumeMounts"));
  Value mounts = placed(given, Value::list());
  Value outside = mounts;
  for (const Value& written : given.items) {
    Value mount = written;
    const Value name = TRY(take_required_text(mount, "name"));
    const Value path = TRY(take_required_text(mount, "mountPath"));
    const auto found = entries_.find(name.text);
    if (found == entries_.end()) {
      return refuse(name, "the pod has no volume " + quote(name.text), "add it under volumes");
    }
    const auto& [volume, empty_dir] = found->second;
    if (!is_given(volume)) {
      outside.items.push_back(written);
      continue;
    }
    if (is_given(empty_dir) && is_among(path.text, "/dev/shm /dev/shm/")) {
      TRY(read_shared_memory(empty_dir));
      continue;
    }
    if (const Value* expression = mount.find("subPathExpr")) {
      return refuse(*expression, "Drover cannot fill in variables here", "give a subPath");
    }
    for (const Value& option : empty_dir.items) {
      reading_.pass_over(option, "the volume is a directory on the node's disk, of any size");
    }
    Value own = placed(mount, Value::map());
    own.add("volume", text_at(name, add_to_spec(volume).text)).add("path", path);
    put(own, "subPath", TRY(take_text(mount, "subPath")));
    const Value read_only = TRY(take_flag(mount, "readOnly"));
    if (is_true(read_only) || !is_given(empty_dir)) own.add("readOnly", Value::boolean(true));
    drop_default(mount, "mountPropagation", "None");
    reading_.warn_of_rest(mount, "subPath readOnly");
    mounts.items.push_back(std::move(own));
  }
  put(container, "volumeMounts", std::move(outside));
  return mounts;
}

}  // namespace drover::formats::manifest
