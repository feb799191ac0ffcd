#pragma once

#include "io/json.hpp"
#include "serve/account.hpp"

namespace wattbridge::serve {

/// What must outlast a restart: the totals, the counter's value that they run up to, and the idle
/// levels. It is one line of text.
std::string account_to_json(const Account& account);
Account account_from_json(const JsonField& json);

}  // namespace wattbridge::serve
