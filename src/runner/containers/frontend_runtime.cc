#include "runner/containers/frontend_runtime.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "os/file.h"
#include "runner/containers/devices.h"
#include "runner/containers/pull_failure.h"
#include "runner/containers/registries.h"

namespace drover::runner::containers {
namespace {

using Words = Frontend::Words;

void append(Words& words, Words more) {
  std::ranges::move(more, std::back_inserter(words));
}

Words words_in(const Value& object, std::string_view key) {
  Words words;
  if (const Value* list = object.find(key)) {
    std::ranges::transform(list->items, std::back_inserter(words), &Value::text);
  }
  return words;
}

/// Follows a pull. podman tells when it begins a layer, and Docker when it has finished one too.
class PullProgress {
 public:
  /// What to say after that line, if there is news.
  std::optional<std::string> after(std::string_view line) {
    if (line.starts_with("Copying blob")) return formatted("fetching layer {}", ++layers_);
    if (line.starts_with("Copying config")) return "storing " + count_of(layers_, "layer");
    const bool was_there = line.ends_with(": Already exists");
    const bool is_new = was_there || line.ends_with(": Pulling fs layer");
    const bool is_done = was_there || line.ends_with(": Pull complete");
    if (!is_new && !is_done) return std::nullopt;
    if (is_new) ++layers_;
    if (is_done) ++done_;
    return formatted("{} of {} done", done_, count_of(layers_, "layer"));
  }

 private:
  std::int64_t layers_ = 0;
  std::int64_t done_ = 0;
};

class FrontendRuntime final : public Runtime {
 public:
  FrontendRuntime(const protocol::Launch& launch, std::unique_ptr<Frontend> frontend)
      : launch_(launch), containers_(launch.setup->containers), frontend_(std::move(frontend)) {}

  Result<> fetch(const protocol::Container& container, const TellProgress& tell) override {
    TRY(frontend_->prepare());
    TRY(frontend_->gpu_options(granted_gpus(launch_)));
    const auto first =
        std::ranges::find(containers_.list, container.image, &protocol::Container::image);
    std::optional<std::string> facts;
    if (first != containers_.list.end() && first->name != container.name) {
      facts = os::read_file(facts_file(*first)).value_or("");
    }
    if (!facts || facts->empty()) facts = TRY(obtain(container.image, tell));
    return os::replace_file(facts_file(container), *facts, 0600);
  }

  Result<Words> entry_point(const protocol::Container& container) override {
    const Value image = TRY(facts_of(container));
    const Value* config = image.find("Config");
    if (config == nullptr) return container.entry_arguments;
    Words words = words_in(*config, "Entrypoint");
    append(words, container.entry_arguments.empty() ? words_in(*config, "Cmd")
                                                    : container.entry_arguments);
    return words;
  }

  Result<Invocation> invocation(const protocol::Container& container, Words program) override {
    const std::string& private_dir = launch_.setup->private_dir;
    Words words{
        "run",
        "--rm",
        "--interactive",
        "--pull=never",
        "--log-driver=none",
        "--no-healthcheck",
        "--network=host",
        formatted("--name={}-{}", private_dir.substr(private_dir.rfind('/') + 1), container.name)};
    if (const auto directory = first_directory(launch_, container)) {
      words.push_back("--workdir=" + *directory);
    }
    if (frontend_->is_podman()) append(words, {"--systemd=false", "--image-volume=ignore"});
    words.push_back(launch_.host_name.empty() ? "--uts=host" : "--hostname=" + launch_.host_name);
    append(words, frontend_->pod_options());
    append(words, frontend_->user_options());
    append(words, TRY(frontend_->gpu_options(granted_gpus(launch_))));
    for (const protocol::Mount& mount : mounts_of(launch_, container)) {
      append(words, TRY(frontend_->mount_options(mount)));
    }
    // By its id, since another pod may move the tag.
    append(words, {"--entrypoint=" + program.at(0), TRY(facts_of(container)).at("Id").text});
    program.erase(program.begin());
    append(words, std::move(program));
    return frontend_->command(std::move(words));
  }

  Words gpu_variables() override {
    Words variables = renumbered_gpu_variables(granted_gpus(launch_));
    if (value_in(launch_.environment, "GPU_DEVICE_ORDINAL")) {
      set_variable(variables, "GPU_DEVICE_ORDINAL",
                   value_in(variables, "CUDA_VISIBLE_DEVICES").value_or(""));
    }
    return variables;
  }

  void remove_containers() override { frontend_->remove_containers(); }

 private:
  [[nodiscard]] std::string facts_file(const protocol::Container& container) const {
    return formatted("{}/{}.image", launch_.setup->private_dir, container.name);
  }

  [[nodiscard]] Result<Value> facts_of(const protocol::Container& container) const {
    Value list = TRY(parse_json(TRY(os::read_file(facts_file(container)))));
    if (!list.items.empty() && list.items[0].find("Id") != nullptr) return std::move(list.items[0]);
    return fail(ErrorCode::Internal, "the runtime does not describe " + quote(container.image));
  }

  [[nodiscard]] std::optional<std::string> inspect(const ImageName& name) const {
    Result<ToolEnd> end = frontend_->run({"image", "inspect", name.text()});
    if (!end || end->exit_code != 0) return std::nullopt;
    return std::move(end->output);
  }

  /// The image's description, once it is on the node.
  Result<std::string> obtain(const std::string& image, const TellProgress& tell) {
    const ImageName written = TRY(parse_image_name(image));
    const ImageName name = TRY(name_to_pull(containers_, image));
    const bool is_home_made = name.registry == "localhost";
    if (is_home_made) {
      tell("Copying " + printable(image));
      frontend_->adopt_image(name.text());
    }
    if (containers_.pull != protocol::Pull::Always || is_home_made) {
      std::optional<std::string> facts = inspect(name);
      if (!facts && written.text() != name.text()) facts = inspect(written);
      if (facts) return std::move(*facts);
    }
    if (is_home_made) {
      return fail(ErrorCode::NotFound, formatted("the node has no image {}", printable(image)),
                  "build it there, as the workload's owner, or push it to a registry");
    }
    if (containers_.pull == protocol::Pull::Never) {
      return fail(ErrorCode::NotFound,
                  formatted("the node has no image {}, and imagePull is never", printable(image)),
                  "leave imagePull out to have it pulled");
    }
    TRY(pull(image, name, tell));
    if (std::optional<std::string> facts = inspect(name)) return std::move(*facts);
    return fail(ErrorCode::Conflict, printable(image) + " was removed as soon as it was pulled",
                "try again");
  }

  Result<> pull(const std::string& image, const ImageName& name, const TellProgress& tell) {
    const std::string doing = "Pulling " + printable(image);
    tell(doing);
    Words words{"pull"};
    append(words, frontend_->registry_options(name.registry));
    words.push_back(name.text());
    PullProgress progress;
    const ToolEnd end = TRY(frontend_->run(std::move(words), [&](std::string_view line) {
      if (const auto news = progress.after(line)) tell(formatted("{}: {}", doing, *news));
    }));
    if (end.exit_code == 0) return {};
    const bool has_wrong_key = is_denial(image, end.errors) && refuses_login(name.registry);
    return explain_pull_failure(containers_, image,
                                has_wrong_key ? "invalid username/password" : end.errors);
  }

  [[nodiscard]] bool refuses_login(const std::string& registry) const {
    const protocol::Login* login = login_for(containers_, registry);
    if (login == nullptr) return false;
    Words words{"login", "--username=" + login->username, "--password-stdin"};
    append(words, frontend_->registry_options(registry));
    words.push_back(registry);
    Invocation call = frontend_->command(std::move(words));
    const Result<ToolEnd> end =
        run_tool({std::move(call.arguments), std::move(call.environment), login->password});
    return end && end->exit_code != 0;
  }

  const protocol::Launch& launch_;
  const protocol::Containers& containers_;
  std::unique_ptr<Frontend> frontend_;
};

}  // namespace

std::unique_ptr<Runtime> make_runtime(const protocol::Launch& launch,
                                      std::unique_ptr<Frontend> frontend) {
  if (!frontend) return nullptr;
  return std::make_unique<FrontendRuntime>(launch, std::move(frontend));
}

}  // namespace drover::runner::containers
