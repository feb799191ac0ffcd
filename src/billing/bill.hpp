#pragma once

#include "energy/summation.hpp"
#include "wattbridge/billing.hpp"

namespace wattbridge {

/// `make_bill` for any rows.
Bill bill_for(const energy::Rows& rows, const BillOptions& given);

/// `reading`, told to keep the columns that the bill needs.
ReadOptions reading_for(const BillOptions& options, ReadOptions reading = {});

/// For a person: grouped thousands, and fewer decimals as it grows. A dash if it is missing.
std::string amount_text(double value);
/// What a row of `table` is called: its `by` columns, or its share if it is no tenant.
std::string tenant_name(const Bill& bill, const Samples& table, std::size_t row);

}  // namespace wattbridge
