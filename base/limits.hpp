// How large and how deep an input may be. Each refusal names its limit; docs/reference/limits.md
// lists them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace anesim {

/// Axes of a tensor.
inline constexpr std::size_t kLargestRank = 32;
/// Indices along one axis, and so also a stride, a dilation, a pad or a block size.
inline constexpr std::int64_t kLargestAxis = INT32_MAX;
/// Elements of a tensor. Its bytes and strides then fit 64 bits with room to spare.
inline constexpr std::int64_t kLargestTensor = std::int64_t{1} << 40;

/// Nodes of an ONNX model, with its functions inlined; primitives that it lowers to; nodes of text
/// IR. ONNX initializers and declared values have the same limit.
inline constexpr std::int64_t kMostNodes = 1'000'000;
/// Rows of a layer table, titles included.
inline constexpr std::size_t kMostRows = 250'000;
/// Attributes of one node.
inline constexpr std::size_t kMostAttributes = 256;
/// Characters of a format expression, an Einsum equation or a dimension such as `past + seq`.
inline constexpr std::size_t kLongestExpression = 1024;

/// ONNX subgraphs within subgraphs. Protobuf's own limit, which it does not name, is just above.
inline constexpr int kDeepestSubgraph = 30;
/// Calls of ONNX functions within calls.
inline constexpr int kDeepestCall = 64;
/// Bytes that inlining those calls may take.
inline constexpr std::int64_t kMostInlinedBytes = std::int64_t{1} << 30;

/// Bytes that the aliases of a YAML file may add to it.
inline constexpr std::size_t kMostAliasBytes = 1 << 20;

/// Keys of a SCALE-Sim hardware file.
inline constexpr std::size_t kMostIniKeys = 1000;

/// A configuration, an index of shards or the header of a safetensors file.
inline constexpr std::size_t kLongestJson = 100'000'000;
inline constexpr int kDeepestJson = 64;
inline constexpr std::int64_t kMostDecoderLayers = 4096;
/// The experts of a language model, over all its layers.
inline constexpr std::int64_t kMostExperts = 1 << 18;
/// The tokens of a generation's sequence, and its sequences.
inline constexpr std::int64_t kLongestSequence = 1 << 24;

/// Nesting of a Core ML model's pipelines and blocks, and the files of a zipped package.
inline constexpr int kDeepestBlock = 30;
inline constexpr std::int64_t kMostZipEntries = 100'000;

/// Bytes that a compressed file may unpack to.
inline constexpr std::int64_t kMostUnpackedBytes = std::int64_t{1} << 32;
/// Entries that a Matrix Market file may list.
inline constexpr std::int64_t kMostMatrixEntries = 1 << 28;
/// Elements of a sparse matrix that is expanded to a dense one.
inline constexpr std::int64_t kLargestExpansion = 1 << 29;

/// Elements of an input that decides a shape or an axis.
inline constexpr std::int64_t kLongestList = 1 << 16;
/// Elements read and written to compute the constants that the compiler acts on, beyond what the
/// model's stored data accounts for.
inline constexpr std::int64_t kMostFolded = 1 << 26;
/// The length of a chain of constants in which each is computed from the next.
inline constexpr int kDeepestFold = 1000;

/// Refuses a shape that is past the limit on its rank, an axis or its elements. An axis of 0 counts
/// as 1, since an empty tensor has strides too.
void check_tensor_size(std::span<const std::int64_t> shape);

}  // namespace anesim
