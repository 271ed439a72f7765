#include "http/gzip.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <new>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

std::string deflate_with_gzip_header(std::string_view data, int level) {
  constexpr int window_with_gzip_header = MAX_WBITS + 16;
  constexpr int memory_level = 8;
  constexpr std::size_t max_piece = std::size_t{1} << 20U;  // zlib's sizes have 32 bits.
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, window_with_gzip_header, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ender(&stream, deflateEnd);

  std::string packed;
  std::array<char, 8192> buffer;
  for (int result = Z_OK; result != Z_STREAM_END;) {
    const std::size_t piece = std::min(data.size(), max_piece);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(data.data()));
    stream.avail_in = static_cast<uInt>(piece);
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = buffer.size();
    result = deflate(&stream, piece == data.size() ? Z_FINISH : Z_NO_FLUSH);
    data.remove_prefix(piece - stream.avail_in);
    packed.append(buffer.data(), buffer.size() - stream.avail_out);
  }
  return packed;
}

}  // namespace

bool accepts_gzip(std::string_view accept_encoding) noexcept {
  bool by_wildcard = false;
  while (!accept_encoding.empty()) {
    std::string_view entry = ascii::take_until(accept_encoding, ',');
    const std::string_view coding = ascii::trimmed(ascii::take_until(entry, ';'));
    ascii::take_until(entry, '=');
    const std::string_view weight = ascii::trimmed(entry);
    const bool wanted = weight.empty() || weight.find_first_not_of("0.") != std::string_view::npos;
    if (ascii::equals_ignore_case(coding, "gzip")) return wanted;
    if (coding == "*") by_wildcard = wanted;
  }
  return by_wildcard;
}

// The fastest level, because the time is the host's.
std::string gzip_compress(std::string_view data) { return deflate_with_gzip_header(data, Z_BEST_SPEED); }

const std::string& gzip_compress_constant(std::string_view constant) {
  struct Entry {
    std::string_view constant;
    std::string packed;
    const Entry* next;
  };
  // A list that only grows needs no lock for a fork to find held, and no destructor for a request to outlive.
  // Threads that race for one constant each add it.
  static constinit std::atomic<const Entry*> newest{nullptr};
  const Entry* first = newest.load(std::memory_order_acquire);  // Pairs with the release below.
  for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
    if (entry->constant.data() == constant.data() && entry->constant.size() == constant.size()) return entry->packed;
  }
  auto* added = new Entry{constant, deflate_with_gzip_header(constant, Z_BEST_COMPRESSION), first};
  while (!newest.compare_exchange_weak(added->next, added, std::memory_order_release, std::memory_order_relaxed)) {
  }
  return added->packed;
}

}  // namespace observatory::server_detail
