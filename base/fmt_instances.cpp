// Clang and GCC mangle this template's name differently in fmt 9, so a build with Clang does not
// find it in a libfmt that GCC built.
#include <fmt/format.h>

#if defined(__clang__) && FMT_VERSION / 10000 == 9
template void fmt::detail::vformat_to<char>(fmt::detail::buffer<char>&, fmt::string_view,
                                            fmt::format_args, fmt::detail::locale_ref);
#endif
