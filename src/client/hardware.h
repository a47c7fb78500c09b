#pragma once

#include "client/client.h"
#include "model/hardware.h"
#include "model/hardware_advice.h"

namespace drover::client {

Result<Reply<HardwareList>> list_hardware(Client& client, Page page);

/// Of `about`, only the name, provider, currency, source and date count.
Result<Reply<HardwareSetSummary>> import_hardware(Client& client, std::string_view table,
                                                  const HardwareSetSummary& about);
Result<std::string> remove_hardware(Client& client, std::string_view name);

Result<Reply<HardwareAdvice>> advise(Client& client, const AdviceRequest& request);

}  // namespace drover::client
