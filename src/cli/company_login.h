#pragma once

#include "client/client.h"

namespace drover::cli {

/// Takes the user through the company's sign-in, in a browser on any machine.
Result<client::Reply<SessionReport>> sign_in_through_company(client::Client& client);

}  // namespace drover::cli
