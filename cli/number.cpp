// The only C++ here: <charconv> is several times faster than strtod and printf.
#include "number.h"

#include <charconv>
#include <cmath>

bool number_parse(const char *text, size_t size, double *value) {
    const auto result = std::from_chars(text, text + size, *value);
    return result.ec == std::errc() && result.ptr == text + size && std::isfinite(*value);
}

size_t number_format(double value, char text[NUMBER_TEXT_SIZE]) {
    // Left to itself, to_chars writes 100000 as 1e+05.
    const double size = std::fabs(value);
    const bool plain = size == 0 || (size >= 1e-4 && size < 1e16);
    const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    char *end = std::to_chars(text, text + NUMBER_TEXT_SIZE - 1, value, format).ptr;
    *end = '\0';
    return static_cast<size_t>(end - text);
}
