#include "anesim/base/encoding.hpp"

#include <iconv.h>

#include <optional>

#include "anesim/base/error.hpp"

namespace anesim {
namespace {

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return std::nullopt;
  std::string text(bytes.size() * 2, '\0');
  char* from = const_cast<char*>(bytes.data());
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread > 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

const char* guess_encoding(std::string_view bytes) {
  // UTF-16 without a byte-order mark is recognised by the zero byte in its first ASCII letter.
  if (bytes.starts_with("\xff\xfe") || (bytes.size() > 1 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes.size() > 1 && bytes[0] == 0)) return "UTF-16BE";
  return "UTF-8";
}

std::string replaced(std::string whole, std::string_view from, std::string_view to) {
  if (whole.find(from) == std::string::npos) return whole;
  std::string result;
  std::string_view text = whole;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  result.append(text);
  return result;
}

}  // namespace

bool is_utf8(std::string_view bytes) { return to_utf8(bytes, "UTF-8").has_value(); }

std::string decode_text(std::string_view bytes) {
  auto text = to_utf8(bytes, guess_encoding(bytes));
  if (!text) text = to_utf8(bytes, "ISO-8859-1");
  if (!text || text->find('\0') != std::string::npos) refuse("it is not a text file");
  std::string plain = replaced(replaced(std::move(*text), "\xef\xbb\xbf", ""), "\xc2\xa0", " ");
  return replaced(replaced(replaced(std::move(plain), "\r\r\n", "\n"), "\r\n", "\n"), "\r", "\n");
}

}  // namespace anesim
