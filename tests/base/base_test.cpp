#include "anesim/base/encoding.hpp"
#include "anesim/base/file.hpp"
#include "anesim/base/npy.hpp"
#include "anesim/base/random.hpp"
#include "anesim/base/units.hpp"
#include "tests/support/expect.hpp"
#include "tests/support/files.hpp"

namespace anesim::test {
namespace {

using namespace std::string_literals;

TEST(Tensor, ViewsShareStorage) {
  const Tensor whole = Tensor::of<float>({2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor view = whole.transpose({1, 0}).slice(0, 2, 2, -2);
  EXPECT_EQ(view.storage().data(), whole.storage().data());
  EXPECT_EQ(view.to_vector<float>(), (Floats{3, 6, 1, 4}));
  view.assign(Tensor::of<int64_t>({2}, {7, 8}));
  EXPECT_EQ(whole.to_vector<float>(), (Floats{7, 2, 7, 8, 5, 8}));
  EXPECT_EQ(whole.reshape({3, 2}).data(), whole.data());
  EXPECT_EQ(whole.slice(1, 1, 1).expand({2, 2}).to_vector<float>(), (Floats{2, 2, 5, 5}));
}

TEST(Tensor, RefusesAViewBeyondItsStorage) {
  EXPECT_REFUSED(Tensor(Storage::zeros(20), DType::f32, {2, 3}, {3, 1}), "does not fit");
  EXPECT_REFUSED(Tensor(Storage::zeros(24), DType::f32, {2}, {-1}), "does not fit");
  EXPECT_REFUSED(Tensor(DType::f32, {INT32_MAX, INT32_MAX, INT32_MAX}), "exceeds 64 bits");
}

TEST(Half, RoundsEveryTieToEven) {
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    // The value by the format's definition; past the largest one it is 65536.
    const auto value = [](int code) {
      return code < 1024 ? std::ldexp(code, -24) : std::ldexp(1024 + code % 1024, code / 1024 - 25);
    };
    Half half{};
    half.bits = bits;
    ASSERT_EQ(static_cast<float>(half), value(bits));
    const auto tie = static_cast<float>((value(bits) + value(bits + 1)) / 2);
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(Half(-std::nextafter(tie, INFINITY)).bits, 0x8000 + bits + 1);
  }
  EXPECT_TRUE(std::isnan(round_to_half(NAN)));
  EXPECT_EQ(round_to_half(1e30F), INFINITY);
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, WritesWhatNumpyWrites) {
  const std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  EXPECT_EQ(format_npy(Tensor::of<std::int16_t>({2}, {1, -2})),
            npy(header + std::string(60, ' ') + '\n', "\x01\x00\xfe\xff"s));
}

TEST(Npy, ReadsBothByteOrdersAndBothElementOrders) {
  const std::string file =
      npy("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }", "\0\1\0\2\0\3\1\0"s);
  EXPECT_EQ(parse_npy(Storage::copy_of(file)).to_vector<float>(), (Floats{1, 3, 2, 256}));
  EXPECT_REFUSED(parse_npy(Storage::copy_of(file.substr(0, file.size() - 1))), "cut short");
  EXPECT_REFUSED(parse_npy(Storage::copy_of(npy("{'descr': '|O', 'shape': (), }", ""))),
                 "dtype 'O'");
}

TEST(Units, ReadsQuantities) {
  EXPECT_EQ(parse_quantity("1.5 MiB", Dimension::bytes), 1572864);
  EXPECT_EQ(parse_quantity("2MB", Dimension::bytes), 2e6);
  EXPECT_EQ(parse_quantity("4096", Dimension::bytes), 4096);
  EXPECT_EQ(parse_quantity("100gb/s", Dimension::bandwidth), 1e11);
  EXPECT_EQ(parse_quantity("2ms", Dimension::time), 2000);
  EXPECT_REFUSED(parse_quantity("100", Dimension::bandwidth), "GB/s");
  EXPECT_REFUSED(parse_quantity("100Gb/s", Dimension::bandwidth), "GB/s");
  EXPECT_REFUSED(parse_quantity("2GHz", Dimension::bytes), "KiB");
}

TEST(Units, PrintsExactly) {
  EXPECT_EQ(exact_quantity(2097152, Dimension::bytes), "2MiB");
  EXPECT_EQ(format_bytes(Bytes(1605632)), "1.53 MiB");
  Random random(1);
  for (int i = 0; i < 1000; ++i) {
    const double value = random.uniform(0, 1e10F) / 7.0;
    for (const Dimension dimension :
         {Dimension::frequency, Dimension::bandwidth, Dimension::time}) {
      ASSERT_EQ(parse_quantity(exact_quantity(value, dimension), dimension), value);
    }
  }
}

TEST(Text, DecodesWhatEditorsSave) {
  EXPECT_EQ(decode_text("\xef\xbb\xbf"
                        "a\xc2\xa0"
                        "b\r\nc\r"),
            "a b\nc\n");
  EXPECT_EQ(decode_text("\xff\xfe"
                        "a\0\xe9\0"s),
            "a\xc3\xa9");
  EXPECT_EQ(decode_text("\0a\0b"s), "ab");
  EXPECT_EQ(decode_text("caf\xe9"), "caf\xc3\xa9");
}

TEST(File, AFailedWriteSaysWhy) {
  const Scratch scratch;
  scratch.write("file", "kept");
  EXPECT_REFUSED(write_file(scratch.path("file/inside"), "x"), "Not a directory");
  EXPECT_EQ(scratch.read("file"), "kept");
  EXPECT_REFUSED(read_file(scratch.path("absent")), "No such file");
}

}  // namespace
}  // namespace anesim::test
