#pragma once

#include <functional>
#include <vector>

#include "base/fragment.h"
#include "client/client.h"
#include "mcp/bounds.h"
#include "mcp/methods.h"

namespace drover::mcp {

enum class Effect {
  reads,
  destroys,  ///< It can end work or remove files.
  runs,      ///< It starts a command, which can do that and anything else that its owner may.
};

/// What a model is told of one member of a tool's arguments.
struct Argument {
  std::string_view name;
  std::string_view description;
  bool is_required = false;
};

/// One tool, declared once. Its schema comes from the struct that its arguments are read into.
struct Tool {
  template <class Arguments>
  Tool(std::string_view its_name, std::string_view its_title, Effect its_effect,
       Result<Value> (*function)(client::Client&, const Arguments&),
       std::string_view its_description)
      : name(its_name),
        title(its_title),
        description(its_description),
        effect(its_effect),
        schema(&Codec<Arguments>::schema),
        run([function](const Value& given, const Connect& connect) -> Result<Value> {
          const auto read = TRY(from_value<Arguments>(given));
          return function(*TRY(connect()), read);
        }) {}

  Tool& takes(const std::vector<Argument>& more);

  /// The members of OfWorkload, and of Paging.
  Tool& of_workload();
  Tool& paged();

  /// Its entry in `tools/list`.
  [[nodiscard]] Value definition() const;

  /// A record of at most largest_reply. An error that an argument caused has it as its field.
  [[nodiscard]] Result<Value> call(const Value& given, const Connect& connect) const;

  std::string_view name;
  std::string_view title;
  std::string_view description;
  Effect effect;
  std::vector<Argument> arguments;
  Value (*schema)(Value& definitions);
  std::function<Result<Value>(const Value&, const Connect&)> run;
};

// Each is defined in the file of its name.
std::vector<Tool> state_tools();
std::vector<Tool> text_tools();
std::vector<Tool> change_tools();
std::vector<Tool> cost_tools();

const std::vector<Tool>& all_tools();

}  // namespace drover::mcp
