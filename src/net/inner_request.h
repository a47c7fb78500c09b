#pragma once

#include "net/client.h"
#include "net/server.h"

namespace drover::net {

/// Has `handler` answer `request` on this thread and with no connection, as if the peer of `outer`
/// had sent it with the same Host and Authorization. `head` is filled before `sink` gets the body.
Result<> ask_within(Exchange& outer, const Server::Handler& handler, const ClientRequest& request,
                    Head& head, const BodySink& sink);

}  // namespace drover::net
