#pragma once

// Calls for a face that passes documents on as they are, and leaves their reading to the server.

#include "client/client.h"

namespace drover::client {

/// `document` is a spec or a manifest. An empty `key` stands for a new one.
Result<Reply<Value>> submit_document(Client& client, const Value& document, const std::string& key);
Result<Reply<Value>> dry_run_document(Client& client, const Value& document);

/// Reads Drover YAML, a job script or a manifest, with no environment and no other file.
Result<Reply<Value>> read_specs(Client& client, const std::string& name, std::string_view bytes);

Result<Reply<Value>> get_summary(Client& client);

}  // namespace drover::client
