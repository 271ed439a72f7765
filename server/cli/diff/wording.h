// The sentences and figures that every format of a comparison shares.
#pragma once

#include <string>
#include <string_view>

#include "diff/comparison.h"

namespace observatory::cli {

/// As in the JSON, whatever is compared.
std::string_view word_for(Verdict verdict);
/// For people, to whom bytes are larger and not slower.
std::string_view word_for(Verdict verdict, Quantity quantity);

/// "+12.5%". Empty for NaN.
std::string change_text(double change);
/// "+1.0% to +2.0%". Empty if there is no interval.
std::string interval_text(const PathChange& row);
/// "1.50 ms" or "512 B", and "-" for NaN.
std::string amount_text(double amount, Quantity quantity);
std::string runs_text(std::size_t runs);

/// The verdict on the whole, with anything that keeps it from being good news.
std::string headline(const Comparison& comparison);
/// What was compared, and how.
std::string method_line(const Comparison& comparison);
/// What would help. Empty if nothing is unsure.
std::string advice(const Comparison& comparison);

}  // namespace observatory::cli
