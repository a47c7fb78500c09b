#include "app/references.h"

#include <unistd.h>

#include "api/route.h"
#include "cli/reference.h"
#include "os/file.h"
#include "reference/pages.h"
#include "reference/spec_schema.h"

namespace drover::app {

Result<> print_openapi() {
  return os::write_all(STDOUT_FILENO, write_json(api::openapi_document(api::all_routes())) + '\n');
}

Result<> print_schema() {
  return os::write_all(STDOUT_FILENO, write_json(TRY(reference::spec_schema())) + '\n');
}

Result<> print_reference(const std::string& page) {
  if (page == "cli") return os::write_all(STDOUT_FILENO, cli::reference_markdown());
  return os::write_all(STDOUT_FILENO,
                       TRY(reference::page(page, api::openapi_document(api::all_routes()))));
}

}  // namespace drover::app
